package library

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"errand/internal/httpx"
	"errand/skills"
)

const downloadTime = 10 * time.Minute

var errOffline = problem("Download the skill elsewhere and import the file, or set offline to false.", "The bot is offline.")

func (l *Library) readURL(ctx context.Context, address *url.URL, guarded bool) (*tree, error) {
	if l.host.Offline {
		return nil, errOffline
	}
	if address.User != nil {
		return nil, problem("Download the file and import that.", "A URL with a password in it would be stored as the skill's origin.")
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	fetch := download
	if guarded {
		fetch = l.host.Download
	}
	body, err := fetch(ctx, address.String())
	if err != nil {
		if _, named := errors.AsType[*skills.Problem](err); named {
			return nil, err
		}
		return nil, unreachable(address.Host, err)
	}
	defer body.Close()
	data, err := readAtMost(body)
	if err != nil {
		return nil, err
	}
	return readFile(address.Path, data)
}

func download(ctx context.Context, address string) (io.ReadCloser, error) {
	response, err := get(ctx, address, http.Header{})
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, problem("Check the URL.", "%s answered %d %s.", response.Request.URL.Host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.Body, nil
}

func get(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, problem("Check the URL.", "The address is not valid: %v.", withoutURL(err))
	}
	request.Header = header
	header.Set("User-Agent", "errand")
	client := http.Client{Transport: httpx.Transport, CheckRedirect: func(next *http.Request, before []*http.Request) error {
		if next.URL.Host != request.URL.Host || next.URL.Scheme != request.URL.Scheme {
			next.Header.Del("Authorization")
		}
		if len(before) >= 10 {
			return errors.New("too many redirects")
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, unreachable(request.URL.Host, err)
	}
	if response.ContentLength > maxArchive {
		_ = response.Body.Close()
		return nil, errArchive
	}
	return response, nil
}

func unreachable(host string, err error) error {
	err = withoutURL(err)
	return &skills.Problem{What: "Cannot fetch from " + host + ": " + err.Error() + ".", Fix: "Check the address and the network.", Cause: err}
}

// withoutURL is for errors that people see: a download's URL may carry a token.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

func shown(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}
