#!/usr/bin/env bash
# image.sh FOLDER PROGRAM...: makes the stand-in image, and the tools that are mounted into each container of it.
# The image holds almost nothing, as containerd copies it for every container. /usr is the machine's, read-only.
set -euo pipefail

here="$(dirname "$0")"
out="$1"
shift
mkdir -p "$out"/{tools,root/{etc,tmp,tools,usr},image}

cp "$here"/stand-in/* "$WAITKNOT_NODE_PARTS/bin/busybox" "$@" "$out/tools"
for applet in nslookup ping wget; do
  ln -s busybox "$out/tools/$applet"
done
for client in mysqladmin nc ncat pg_isready psql redis-cli; do
  ln -s client "$out/tools/$client"
done

for folder in bin lib lib64 sbin; do
  ln -s "usr/$folder" "$out/root/$folder"
done
echo 'root:x:0:0::/tmp:/bin/sh' >"$out/root/etc/passwd"
echo 'root:x:0:' >"$out/root/etc/group"
# A program with an HTTPS client may not start without authorities.
install -D /etc/ssl/certs/ca-certificates.crt "$out/root/etc/ssl/certs/ca-certificates.crt"
chmod 1777 "$out/root/tmp"
chmod -R a+rX "$out/root" "$out/tools"

# The sandbox of a pod gets no mounts.
cp "$out/tools/busybox" "$out/root/busybox"

cd "$out/image"
tar --create --file layer.tar --directory ../root .
cat >config.json <<END
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"Env": ["PATH=/tools:/usr/bin"], "Cmd": ["/busybox", "sleep", "1000000"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum layer.tar | cut -d ' ' -f 1)"]}}
END
echo '[{"Config": "config.json", "RepoTags": ["localhost/stand-in:1"], "Layers": ["layer.tar"]}]' >manifest.json
tar --create --file ../image.tar manifest.json config.json layer.tar
