package proxy

const MaxConnections = maxConnections

var Connect = requestTunnel
