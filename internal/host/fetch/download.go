package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/go-getter/v2"
)

const (
	maxFileSize = 2 << 30
	maxTextSize = 8 << 20
)

var repeatedSlashes = regexp.MustCompile(`//+`)

// StatusError is an HTTP status of 400 or above.
type StatusError int

func (e StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e))))
}

// Download saves an HTTP or HTTPS URL as the file dst, showing its progress. It honours the proxy variables and .netrc,
// and retries after transient errors. Its errors hold no credentials.
func (c Cache) Download(ctx context.Context, u *url.URL, dst string) error {
	return download(ctx, u, dst, maxFileSize, c.Progress)
}

// Read is Download for a small document, such as a checksum or a listing.
func (c Cache) Read(ctx context.Context, u *url.URL) (text []byte, err error) {
	err = c.Scratch(func(dir string) error {
		file := filepath.Join(dir, "text")
		if err := download(ctx, u, file, maxTextSize, nil); err != nil {
			return err
		}
		text, err = os.ReadFile(file)
		return err
	})
	return text, err
}

func download(ctx context.Context, u *url.URL, dst string, limit int64, progress getter.ProgressTracker) error {
	// go-getter would take what follows a doubled slash for a subfolder.
	source := *u
	source.Path = repeatedSlashes.ReplaceAllString(u.Path, "/")
	client := getter.Client{
		Decompressors: map[string]getter.Decompressor{},
		Getters: []getter.Getter{&getter.HttpGetter{
			Client: &http.Client{Transport: watchedTransport{limit}},
			Netrc:  true,
			// go-getter resumes without checking that the server honoured the range.
			DoNotCheckHeadFirst: true,
		}},
	}
	err := Retry(ctx, func() error {
		if err := os.RemoveAll(dst); err != nil {
			return err
		}
		request := getter.Request{Src: source.String(), Dst: dst, GetMode: getter.ModeFile, ProgressListener: progress}
		_, err := client.Get(ctx, &request)
		return classify(err)
	})
	if err != nil {
		return fmt.Errorf("downloading %s: %w", Display(u.String()), err)
	}
	return nil
}

// classify marks err as transient if a retry may succeed.
func classify(err error) error {
	// Unwrap a url.Error, whose text has the whole address, with its user name and signed parameters.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if status, ok := errors.AsType[StatusError](err); ok {
		if status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests {
			return TransientError{err}
		}
		return err
	}
	if _, ok := errors.AsType[*net.OpError](err); ok || errors.Is(err, errStalled) || errors.Is(err, errCutOff) {
		return TransientError{err}
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return TransientError{err}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return TransientError{errors.New("the server closed the connection without an answer")}
	}
	return err
}
