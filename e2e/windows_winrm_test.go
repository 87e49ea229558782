package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/packerpluginsalt/packer-plugin-salt/e2e/testguest"
)

const (
	winrmShell    = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"
	winrmEnvelope = `<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing" xmlns:rsp="` +
		winrmShell + `"><s:Header><a:Action>%s</a:Action></s:Header><s:Body>%s</s:Body></s:Envelope>`
)

var (
	// winrmServers holds each guest's server.
	winrmServers sync.Map
	winrmChunk   = regexp.MustCompile(`^echo (\S+) >> "%TEMP%\\([\w.-]+)"$`)
)

// winrmServer implements the part of WinRM that Packer's client uses. As on Windows,
// a command gets no input, and keeps running when its client is gone.
type winrmServer struct {
	*httptest.Server
	guest                  *testguest.Guest
	loseChunk, refuseShell atomic.Bool

	mu       sync.Mutex
	commands []*winrmCommand
}

type winrmCommand struct {
	stdout, stderr bytes.Buffer
	done, dropped  bool
	status         int
}

func startWinRM(g *testguest.Guest) *winrmServer {
	s := &winrmServer{guest: g}
	s.Server = httptest.NewServer(s)
	return s
}

func (s *winrmServer) port() int { return s.Listener.Addr().(*net.TCPAddr).Port }

func (s *winrmServer) close() {
	s.drop()
	s.Close()
	winrmServers.Delete(s.guest)
}

func (s *winrmServer) drop() {
	s.refuseShell.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, command := range s.commands {
		command.dropped = true
	}
}

func (s *winrmServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Action string `xml:"Header>Action"`
		Line   string `xml:"Body>CommandLine>Command"`
		Stream struct {
			Command int `xml:"CommandId,attr"`
		} `xml:"Body>Receive>DesiredStream"`
	}
	if err := xml.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var body string
	switch path.Base(request.Action) {
	case "Create":
		if s.refuseShell.Swap(false) {
			http.Error(w, "the service is restarting", http.StatusServiceUnavailable)
			return
		}
		body = `<rsp:Shell><rsp:ShellId>1</rsp:ShellId></rsp:Shell><w:Selector xmlns:w="http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd" Name="ShellId">1</w:Selector>`
	case "Command":
		body = "<rsp:CommandResponse><rsp:CommandId>" + strconv.Itoa(s.start(request.Line)) + "</rsp:CommandId></rsp:CommandResponse>"
	case "Receive":
		for body == "" && r.Context().Err() == nil {
			var dropped bool
			if body, dropped = s.receive(request.Stream.Command); dropped {
				http.Error(w, "the service is restarting", http.StatusServiceUnavailable)
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	w.Header().Set("Content-Type", "application/soap+xml")
	fmt.Fprintf(w, winrmEnvelope, request.Action+"Response", body)
}

func (s *winrmServer) start(line string) int {
	cmd := s.guest.Command(context.Background(), `exec /opt/windows/cmd.exe -c "$1"`, withSlashes(line))
	if chunk := winrmChunk.FindStringSubmatch(line); chunk != nil {
		if s.loseChunk.Swap(false) {
			chunk[1] = ""
		}
		cmd = s.guest.Command(context.Background(), `echo "$1" | tee -a /C:/chunks.log >>"/C:/Windows/Temp/$2"`, chunk[1], chunk[2])
	}
	command := &winrmCommand{}
	cmd.Stdout, cmd.Stderr = lockedWriter{&s.mu, &command.stdout}, lockedWriter{&s.mu, &command.stderr}
	go func() {
		_ = cmd.Run()
		s.mu.Lock()
		defer s.mu.Unlock()
		command.done, command.status = true, cmd.ProcessState.ExitCode()
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commands = append(s.commands, command)
	return len(s.commands) - 1
}

// receive returns a command's new output, and its exit status once it has ended. The body is empty if there is neither.
func (s *winrmServer) receive(id int) (body string, dropped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	command := s.commands[id]
	for name, stream := range map[string]*bytes.Buffer{"stdout": &command.stdout, "stderr": &command.stderr} {
		if stream.Len() > 0 {
			body += fmt.Sprintf(`<rsp:Stream Name=%q>%s</rsp:Stream>`, name, base64.StdEncoding.EncodeToString(stream.Next(stream.Len())))
		}
	}
	if command.done {
		body += fmt.Sprintf(`<rsp:CommandState State="%s/CommandState/Done"><rsp:ExitCode>%d</rsp:ExitCode></rsp:CommandState>`, winrmShell, command.status)
	}
	return body, command.dropped
}

// withSlashes turns backslashes into slashes in the scripts with which Packer's client ends an upload, so that they run on Linux.
func withSlashes(line string) string {
	const start = "powershell.exe -EncodedCommand "
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	wide, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(line, start))
	script, _ := utf16.NewDecoder().String(string(wide))
	if !strings.Contains(script, "winrmcp-") {
		return line
	}
	script, _ = utf16.NewEncoder().String(strings.ReplaceAll(script, `\`, "/"))
	return start + base64.StdEncoding.EncodeToString([]byte(script))
}

type lockedWriter struct {
	mu *sync.Mutex
	to io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
