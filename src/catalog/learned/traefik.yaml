- name: traefik
  source: "https://github.com/traefik/traefik-helm-chart/tree/a8a66d009870/traefik"
  charts: [traefik]
  versions: ["41.3.0"]
  crds:
  - {group: hub.traefik.io, kinds: [AIService, API, APIAuth, APIBundle, APICatalogItem, APIPlan, APIPortal, APIPortalAuth, APIRateLimit, APIVersion, AccessControlPolicy, ContentItem, ManagedApplication, ManagedSubscription, Uplink], skippable: true}
  - {group: traefik.io, kinds: [IngressRoute, IngressRouteTCP, IngressRouteUDP, Middleware, MiddlewareTCP, ServersTransport, ServersTransportTCP, TLSOption, TLSStore, TraefikService], skippable: true}
