package examples

import (
	"net"
	"net/http"
	"syscall"
)

var dialer = net.Dialer{Control: func(network, address string, _ syscall.RawConn) error {
	if ip := addressOf(address); ip.IsPrivate() || ip.IsLoopback() {
		return errRefused
	}
	return nil
}}

func fetchPublic(w http.ResponseWriter, r *http.Request) {
	// safe: go.ssrf
	request, _ := http.NewRequest("GET", r.FormValue("url"), nil)
	clientWith(dialer).Do(request)
}
