# Finds a loop of declared dependencies through the request's release, and nothing else.
package loops

key(namespace, name) := concat("/", [namespace, name])

needs(release) := [key(object.get(other, "namespace", release.metadata.namespace), other.name) |
	some other in release.spec.dependsOn
]

stored[key(release.metadata.namespace, release.metadata.name)] := needs(release) if {
	some release in data.releases
}

own := key(input.object.metadata.namespace, input.object.metadata.name)

default found := false

found if own in graph.reachable(object.union(stored, {own: needs(input.object)}), needs(input.object))
