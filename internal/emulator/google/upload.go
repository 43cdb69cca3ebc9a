package google

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

const (
	chunkUnit   = 256 << 10
	unknownType = "application/octet-stream"
)

// An upload is a resumable session.
type upload struct {
	sync.Mutex
	call
	result *reply // a finished session answers the same again
}

func (s *Server) upload(c call, path string) reply {
	contentType := c.Header.Get("Content-Type")
	switch kind := c.Query.Get("uploadType"); kind {
	case "media":
		c.Body, c.Media, c.MediaType = nil, c.Body, cmp.Or(contentType, unknownType)
	case "multipart":
		parts, err := readParts("multipart/related", contentType, c.Body)
		if err != nil || len(parts) != 2 || !strings.HasPrefix(parts[0].header.Get("Content-Type"), "application/json") {
			return s.invalid("%s: want a part of JSON and a part of media, got %d parts (%v)", c.method.ID, len(parts), err)
		}
		c.Body, c.Media, c.MediaType = parts[0].data, parts[1].data, cmp.Or(parts[1].header.Get("Content-Type"), unknownType)
	case "resumable":
		c.MediaType = cmp.Or(c.Header.Get("X-Upload-Content-Type"), unknownType)
		id := rand.Text()
		s.change(func() { s.uploads[id] = &upload{call: c} })
		return reply{status: http.StatusOK, header: http.Header{"Location": {s.URL + path + "?uploadType=resumable&upload_id=" + id}}}
	default:
		return s.invalid("%s: unknown uploadType %q", c.method.ID, kind)
	}
	return s.dispatch(c, func(reply) {})
}

func (s *Server) chunk(r *http.Request) reply {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return reply{dropped: true}
	}
	var session *upload
	s.change(func() { session = s.uploads[r.URL.Query().Get("upload_id")] })
	if session == nil {
		return (&Error{http.StatusNotFound, "notFound", "No such upload."}).reply()
	}
	session.Lock()
	defer session.Unlock()
	if session.result != nil {
		return *session.result
	}
	complete, err := session.add(r.Header.Get("Content-Range"), data)
	if err != nil {
		return s.invalid("%s: %v", session.method.ID, err)
	}
	if complete {
		return s.dispatch(session.call, func(result reply) { session.result = &result })
	}
	incomplete := reply{status: http.StatusPermanentRedirect, header: http.Header{}}
	if len(session.Media) > 0 {
		incomplete.header.Set("Range", fmt.Sprintf("bytes=0-%d", len(session.Media)-1))
	}
	if r.Header.Get("X-GUploader-No-308") == "yes" {
		incomplete.status = http.StatusOK
		incomplete.header.Set("X-Http-Status-Code-Override", "308")
	}
	return incomplete
}

func (u *upload) add(contentRange string, data []byte) (complete bool, err error) {
	span, total, _ := strings.Cut(strings.TrimPrefix(contentRange, "bytes "), "/")
	if span != "*" {
		var first, last int
		if _, err := fmt.Sscanf(span, "%d-%d", &first, &last); err != nil || first < 0 || first > len(u.Media) || last-first+1 != len(data) {
			return false, fmt.Errorf("the range %q does not fit %d bytes after %d", contentRange, len(data), len(u.Media))
		}
		u.Media = append(u.Media[:first], data...)
	}
	complete = total == strconv.Itoa(len(u.Media))
	if !complete && len(data)%chunkUnit != 0 {
		return false, errors.New("a chunk before the last must be a multiple of 256 KiB")
	}
	return complete, nil
}

type part struct {
	header http.Header
	data   []byte
}

func readParts(wantType, contentType string, body []byte) (parts []part, err error) {
	mediaType, parameters, err := mime.ParseMediaType(contentType)
	if err != nil || mediaType != wantType {
		return nil, fmt.Errorf("the content type %q is not %s", contentType, wantType)
	}
	reader := multipart.NewReader(bytes.NewReader(body), parameters["boundary"])
	for {
		next, err := reader.NextRawPart()
		if errors.Is(err, io.EOF) {
			return parts, nil
		}
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(next)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part{http.Header(next.Header), data})
	}
}
