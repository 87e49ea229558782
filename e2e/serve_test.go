package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["serve"] = cmdServe }

// cmdServe serves a folder on loopback as $SERVER_URL, and logs "METHOD PATH" to requests.log.
func cmdServe(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: serve FOLDER")
	}
	requests, err := os.OpenFile(ts.MkAbs("requests.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	ts.Check(err)
	files := http.FileServer(http.Dir(ts.MkAbs(args[0])))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(requests, r.Method, r.URL.Path)
		files.ServeHTTP(w, r)
	}))
	ts.Defer(func() {
		server.Close()
		_ = requests.Close()
	})
	ts.Setenv("SERVER_URL", server.URL)
}
