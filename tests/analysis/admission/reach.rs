//! How much of a large cluster a request reads.

use super::*;

/// A Deployment that does not start until a Service answers, and its own Service.
fn waiting(name: &str, host: &str) -> [Value; 2] {
    let wait = format!(
        "initContainers: [{{command: [sh, -c, 'until nc -z {host} 80; do sleep 1; done']}}]"
    );
    [workload("Deployment", name, &wait), service(name)]
}

fn namespaces_asked(cluster: &Cluster) -> Vec<String> {
    let asked = cluster.asked.borrow();
    let of_deployments = asked.iter().filter_map(|call| call.split_once(" Deployment"));
    of_deployments.map(|(_, namespace)| namespace.trim().to_owned()).collect()
}

#[test]
fn a_loop_is_followed_through_its_namespaces_and_no_other_is_read() {
    let [arriving, own_service] = waiting("one/a", "b.two");
    let stored =
        [waiting("two/b", "c.three"), waiting("three/c", "a.one"), waiting("other/d", "a.one")];
    let cluster = Cluster::of(&[stored.as_flattened(), &[own_service]].concat());
    assert_eq!(cluster.verdict("CREATE", &arriving), "denied");
    assert_eq!(namespaces_asked(&cluster), ["kube-system", "two", "three", "one"]);
    assert_eq!(cluster.verdict("CREATE", &waiting("one/a", "absent.two")[0]), "clean");
}

#[test]
fn a_word_of_a_host_name_starts_no_watch() {
    let namespaces = ["/kube-public", "/two"].map(|name| object("Namespace", name, ""));
    for (host, asked) in [("example.com", &["kube-system"][..]), ("b.two", &["kube-system", "two"])]
    {
        let cluster = Cluster::of(&namespaces);
        cluster.verdict("CREATE", &waiting("one/a", host)[0]);
        assert_eq!(namespaces_asked(&cluster), asked, "{host}");
    }
}

#[test]
fn past_the_limit_on_namespaces_a_loop_is_not_denied() {
    for (length, verdict) in [(60, "denied"), (70, "warned")] {
        let ring = (0..length)
            .flat_map(|at| waiting(&format!("n{at}/a"), &format!("a.n{}", (at + 1) % length)));
        let ring: Vec<Value> = ring.collect();
        assert_eq!(Cluster::of(&ring[1..]).verdict("CREATE", &ring[0]), verdict);
    }
}

#[test]
fn a_crowd_behind_a_knot_is_counted_and_not_analysed() {
    for (count, words) in
        [(60, "; 60 more releases are stuck"), (500, "; up to 500 more releases wait")]
    {
        let behind = (0..count).map(|at| after(&format!("r{at}"), &["b"]));
        let cluster = Cluster::of(&Vec::from_iter(behind.chain([after("b", &["a"])])));
        let denial =
            cluster.send("CREATE", "someone", &after("a", &["b"])).message.unwrap_or_default();
        assert!(denial.contains(words), "{denial}");
    }
}
