package fetch

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	pauses = []time.Duration{0, 0, 0}
	os.Exit(m.Run())
}

// serve answers the nth request with the nth handler, and later ones with the last.
func serve(t *testing.T, handlers ...http.HandlerFunc) (*url.URL, *atomic.Int32) {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(count.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	u, err := url.Parse(strings.Replace(server.URL, "://", "://secret-user:secret-word@", 1) + "/dir//file.tar.gz?token=secret-token")
	if err != nil {
		t.Fatal(err)
	}
	return u, &count
}

func whole(w http.ResponseWriter, r *http.Request) {
	if user, word, _ := r.BasicAuth(); user != "secret-user" || word != "secret-word" || r.URL.String() != "/dir/file.tar.gz?token=secret-token" {
		w.WriteHeader(http.StatusForbidden)
	}
	w.Header().Set("Content-Encoding", "gzip")
	_, _ = io.WriteString(w, "whole")
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func cutOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "100")
	_, _ = io.WriteString(w, "only the first part")
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func stall(w http.ResponseWriter, r *http.Request) {
	cutOff(w, r)
	_ = http.NewResponseController(w).Flush()
	silent(w, r)
}

func huge(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "3000000000") }

func TestDownload(t *testing.T) {
	for name, test := range map[string]struct {
		answers  []http.HandlerFunc
		requests int32
		failure  string
	}{
		"at once":        {[]http.HandlerFunc{whole}, 1, ""},
		"passing errors": {[]http.HandlerFunc{status(503), hangUp, cutOff, whole}, 4, ""},
		"rate limit":     {[]http.HandlerFunc{status(429), whole}, 2, ""},
		"404":            {[]http.HandlerFunc{status(404)}, 1, "404 Not Found"},
		"500":            {[]http.HandlerFunc{status(500)}, 4, "500 Internal Server Error (tried 4 times)"},
		"cut off":        {[]http.HandlerFunc{cutOff}, 4, "cut off after 19 bytes"},
		"no answer":      {[]http.HandlerFunc{hangUp}, 4, "closed the connection"},
		"too large":      {[]http.HandlerFunc{huge}, 1, "limit of 2048 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			u, count := serve(t, test.answers...)
			file := filepath.Join(t.TempDir(), "file")
			err := Cache{}.Download(t.Context(), u, file)
			if got, _ := os.ReadFile(file); test.failure == "" && (err != nil || string(got) != "whole") {
				t.Errorf("got %q, %v", got, err)
			}
			if test.failure != "" && (err == nil || !strings.Contains(err.Error(), test.failure) || strings.Contains(err.Error(), "secret")) {
				t.Errorf("got %v, want %q and no secret", err, test.failure)
			}
			if count.Load() != test.requests {
				t.Errorf("%d requests, want %d", count.Load(), test.requests)
			}
		})
	}
}

func TestStalledDownloadEnds(t *testing.T) {
	defer func(limit time.Duration) { stallLimit = limit }(stallLimit)
	stallLimit = 50 * time.Millisecond
	for _, handler := range []http.HandlerFunc{silent, stall} {
		u, _ := serve(t, handler)
		if _, err := (Cache{Dir: t.TempDir()}).Read(t.Context(), u); !errors.Is(err, errStalled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestCancelEndsDownload(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	u, count := serve(t, func(w http.ResponseWriter, r *http.Request) {
		cancel()
		stall(w, r)
	})
	if _, err := (Cache{Dir: t.TempDir()}).Read(ctx, u); !errors.Is(err, context.Canceled) || count.Load() != 1 {
		t.Errorf("got %v after %d requests", err, count.Load())
	}
}

func TestEndlessDocumentIsRefused(t *testing.T) {
	u, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<16))
		}
	})
	if _, err := (Cache{Dir: t.TempDir()}).Read(t.Context(), u); err == nil || !strings.Contains(err.Error(), "limit of 8 MiB") {
		t.Errorf("got %v", err)
	}
}

type tracker struct {
	name string
	size int64
}

func (p *tracker) TrackProgress(name string, _, size int64, stream io.ReadCloser) io.ReadCloser {
	p.name, p.size = name, size
	return stream
}

func TestProgress(t *testing.T) {
	u, _ := serve(t, whole)
	var progress tracker
	err := Cache{Progress: &progress}.Download(t.Context(), u, filepath.Join(t.TempDir(), "file"))
	if err != nil || progress != (tracker{"file.tar.gz", 5}) {
		t.Errorf("got %+v, %v", progress, err)
	}
}

func TestDisplay(t *testing.T) {
	for address, want := range map[string]string{
		"https://token@host/a":                       "https://host/a",
		"https://me:p@ss@host/a?sig=s&s":             "https://host/a?sig=***&***",
		"git::https://me:p/a?s#s@host/a.git//a":      "git::https://host/a.git//a",
		"git::https://host/a.git//a?ref=a@1":         "git::https://host/a.git//a?ref=a@1",
		"git@host:a.git//a?sshkey=c2VjcmV0&ref=v1.0": "git@host:a.git//a?sshkey=***&ref=v1.0",
		"../salt/bootstrap.sh":                       "../salt/bootstrap.sh",
	} {
		if got := Display(address); got != want {
			t.Errorf("Display(%q) = %q, want %q", address, got, want)
		}
	}
	if got := Redact("no password for 'https://token@host': denied"); got != "no password for 'https://host': denied" {
		t.Errorf("got %q", got)
	}
}
