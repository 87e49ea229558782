package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["serve-faults"] = cmdServeFaults }

// cmdServeFaults serves two broken downloads on loopback under $FAULTS_URL: /cut ends early,
// and /stall never ends. A request for /stall creates the file "stalled".
func cmdServeFaults(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 0 {
		ts.Fatalf("usage: serve-faults")
	}
	marker := ts.MkAbs("stalled")
	begin := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000000")
		_, _ = io.WriteString(w, "#!/bin/sh\ntouch /half-a-script\n")
		_ = http.NewResponseController(w).Flush()
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/cut", begin)
	mux.HandleFunc("/stall", func(w http.ResponseWriter, r *http.Request) {
		begin(w, r)
		_ = os.WriteFile(marker, nil, 0o600)
		<-r.Context().Done()
	})
	server := httptest.NewServer(mux)
	ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	ts.Setenv("FAULTS_URL", server.URL)
}
