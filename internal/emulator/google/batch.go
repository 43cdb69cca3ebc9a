package google

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"
)

const maxBatch = 100

// batch serves each part as a request of its own. A dropped part drops the whole response.
func (s *Server) batch(r *http.Request) reply {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return reply{dropped: true}
	}
	parts, err := readParts("multipart/mixed", r.Header.Get("Content-Type"), body)
	if err != nil || r.Method != http.MethodPost || len(parts) == 0 || len(parts) > maxBatch {
		return s.invalid("a batch is a POST of 1 to %d parts, got %d (%v)", maxBatch, len(parts), err)
	}
	var out bytes.Buffer
	writer := multipart.NewWriter(&out)
	for _, p := range parts {
		inner, err := p.request(r.Header.Get("Authorization"))
		if err != nil {
			return s.invalid("a part of a batch: %v", err)
		}
		answer := s.api(inner)
		if answer.dropped {
			return answer
		}
		header := textproto.MIMEHeader{"Content-Type": {"application/http"}}
		if id := p.header.Get("Content-ID"); id != "" {
			header.Set("Content-ID", "<response-"+strings.Trim(id, "<>")+">")
		}
		response := http.Response{
			StatusCode: answer.status, ProtoMajor: 1, ProtoMinor: 1, Header: answer.header,
			ContentLength: int64(len(answer.body)), Body: io.NopCloser(bytes.NewReader(answer.body)),
		}
		_ = response.Write(must(writer.CreatePart(header))) // to memory
	}
	_ = writer.Close()
	return typedReply(http.StatusOK, "multipart/mixed; boundary="+writer.Boundary(), out.Bytes())
}

// request is more lenient than http.ReadRequest, as Google is: the version and the blank line may be left out.
func (p part) request(authorization string) (*http.Request, error) {
	reader := textproto.NewReader(bufio.NewReader(bytes.NewReader(p.data)))
	line, _ := reader.ReadLine()
	words := strings.Fields(line)
	if len(words) < 2 || p.header.Get("Content-Type") != "application/http" {
		return nil, fmt.Errorf("%q does not begin a request of type application/http", line)
	}
	header, err := reader.ReadMIMEHeader()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	request, err := http.NewRequest(words[0], words[1], reader.R)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", authorization)
	for name, values := range header {
		request.Header[name] = values
	}
	return request, nil
}
