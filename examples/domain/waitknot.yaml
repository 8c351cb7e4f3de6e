clusterDomain: corp.local
