use serde_json::json;

use super::*;

fn read(script: &str) -> Vec<String> {
    let json =
        json!({"command": ["sh", "-c", script], "env": [{"name": "DB", "value": "orders-db"}]});
    let container =
        Container { json: &json, field: FieldPath::default(), is_init: true, is_main: false };
    let describe = |mention: Mention| {
        let (Target::Host(name) | Target::Name(name) | Target::Workload { name, .. }) =
            mention.target;
        format!("{name}{}", if mention.blocking { "!" } else { "?" })
    };
    mentions(&container, "shop").into_iter().map(describe).collect()
}

#[test]
fn loops_without_a_way_out_block() {
    for script in [
        "until nc -z orders-db 5432; do sleep 1; done",
        "until pg_isready -U app -d app -h ${DB}\ndo\n sleep 1\ndone",
        "while ! curl -s http://orders-db:80/app; do sleep 1; done; exec app",
        "while [ \"$(curl -s -w '%{http_code}' http://$(DB)/)\" != 200 ]; do sleep 1; done",
        "while true; do nslookup orders-db && break; sleep 1; done",
        "/wait-for-it.sh orders-db:5432 -t 0",
        "kubectl wait --for=condition=complete job/orders-db",
        "host=other; host=orders-db; until nc -z $host 5432; do sleep 2; done",
        "up=0; while [ $up = 0 ]; do nc -z orders-db 5432 && up=1; sleep 1; done",
        "await() { until nc -z \"$1\" 80; do sleep 1; done; }; await orders-db; exec app",
        "for host in orders-db; do until (echo > /dev/tcp/$host/80) 2>/dev/null; do sleep 1; done; done",
        "while :; do curl -fs orders-db:80; if [ $? -eq 0 ]; then break; fi; done",
        "until [[ \"$(kubectl get job orders-db -o jsonpath='{.status.succeeded}')\" -ge 1 ]]; do sleep 1; done",
        "timeout 5 sh -c 'until nc -z orders-db 80; do sleep 1; done' && echo go on",
        "set -e; wait-for-it.sh orders-db:80 --strict -- true; echo up",
        "until curl -s http://orders-db | grep -q green; do n=$((n+1)); [ $n -gt 9 ] && exit 1; done",
        "until kubectl get job orders-db -o json | grep Complete; do sleep 1; done",
    ] {
        assert_eq!(read(script), ["orders-db!"], "{script}");
    }
}

#[test]
fn a_way_out_makes_it_a_mere_mention() {
    for script in [
        "until curl http://orders-db || (( n++ > 5 )); do sleep 1; done",
        "until curl http://orders-db; do [ $n = 5 ] && break; done",
        "for i in 1 2 3; do curl http://orders-db; done",
        "while curl http://orders-db; do sleep 1; done",
        "if [ -n \"$WAIT\" ]; then until curl http://orders-db; do sleep 1; done; fi",
        "until curl http://orders-db; do sleep 1; done & exec app",
        "kubectl wait --for=condition=complete job/orders-db || true",
        "kubectl wait --for=condition=complete job/orders-db; echo over",
        "timeout 5 sh -c 'until nc -z orders-db:80; do sleep 1; done'; echo go on",
        "n=0; until curl http://orders-db || [ $n -ge 5 ]; do n=$((n + 1)); done",
        "n=0; while [ $n -lt 5 ]; do curl http://orders-db && break; : $((n++)); done",
        "trap 'exit 0' TERM EXIT; until curl http://orders-db; do sleep 1; done",
        "/wait-for-it.sh orders-db:5432 -- echo go on",
        "until my-client --url http://orders-db; do sleep 1; done",
        "until curl http://orders-db 2>&1 | grep refused; do sleep 1; done",
        "until curl http://orders-db; do sleep 1; done 'unclosed",
        "migrate postgres://app:secret@orders-db/app",
    ] {
        assert_eq!(read(script), ["orders-db?"], "{script}");
    }
}

#[test]
fn names_that_are_no_address_are_left_alone() {
    for script in [
        "certgen create --host=orders-db,orders-db.shop.svc",
        "echo\n# until curl http://orders-db; do sleep 1; done",
        "until curl http://orders-db.$(ZONE).svc; do sleep 1; done",
        "kubectl wait --for=delete job/orders-db",
        "kubectl wait --for delete job/orders-db",
        "echo 'until curl http://orders-db; do sleep 1; done'",
        "echo \"Afterwards: kubectl rollout status deployment/orders-db\"",
        "cat <<END\nuntil curl http://orders-db; do sleep 1; done\nEND\n",
        "until test -f orders.db; do sleep 1; done",
        "until curl -o out.json http://192.0.2.1; do sleep 1; done",
        "pull library/orders-db:5 é€ $",
    ] {
        assert_eq!(read(script), [""; 0], "{script}");
    }
}

#[test]
fn getting_a_workload_waits_only_for_it_to_exist() {
    for (test, needs_only_existence) in
        [("kubectl get job a", true), ("kubectl get job a | grep 1/1", false)]
    {
        let json = json!({"command": ["sh", "-c", format!("until {test}; do sleep 1; done")]});
        let container =
            Container { json: &json, field: FieldPath::default(), is_init: true, is_main: false };
        let [found] = &mentions(&container, "shop")[..] else { panic!("{test}") };
        assert_eq!(
            (found.blocking, found.needs_only_existence),
            (true, needs_only_existence),
            "{test}"
        );
    }
}

#[test]
fn a_script_of_any_shape_is_read_within_a_small_stack() {
    let units = [
        "(", "$(", "{ ", "if ", "! ", "`", "\"$(", "${a:-", "$((-", "[[ ! ", "a && ", "f() ",
        "x=$x$x;", "$(')'",
    ];
    let read_all = move || {
        for (unit, count) in
            units.into_iter().flat_map(|unit| [5, 100, 5_000].map(|count| (unit, count)))
        {
            read(&format!("x=1; {} until nc -z a 1; do :; done", unit.repeat(count)));
        }
        read("f() { f; f; }; until nc -z orders-db 1; do f; done")
    };
    let found =
        std::thread::Builder::new().stack_size(4 << 20).spawn(read_all).unwrap().join().unwrap();
    assert_eq!(found, [""; 0]);
}
