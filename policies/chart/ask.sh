#!/bin/sh
# Sends OBJECT to the API server as a dry run, until the answer has a finding of RULE from a full check.
account="${ACCOUNT:-/var/run/secrets/kubernetes.io/serviceaccount}"
host="$KUBERNETES_SERVICE_HOST"
case "$host" in *:*) host="[$host]" ;; esac
end=$(($(date +%s) + SECONDS_TO_WAIT))

while :; do
  answer="$(curl --silent --show-error --include --max-time 40 --cacert "$account/ca.crt" \
    --header "Authorization: Bearer $(cat "$account/token")" --header "Content-Type: application/json" \
    --data "$OBJECT" "https://$host:$KUBERNETES_SERVICE_PORT$RESOURCES?dryRun=All" 2>&1)"
  case "$answer" in
    *"without a full check"*) cause="The policy answers, but could not read what it needs." ;;
    *"[$RULE]"*) echo "The policy answers, with a finding of $RULE." && exit 0 ;;
    *) cause="The policy did not answer." ;;
  esac
  if [ "$(date +%s)" -ge "$end" ]; then
    printf '%s The API server said:\n%s\n' "$cause" "$answer"
    exit 1
  fi
  sleep 2
done
