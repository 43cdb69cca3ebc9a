package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"errand/internal/httpx"
)

const (
	defaultAPIURL = "https://api.telegram.org"
	callTimeout   = 30 * time.Second
	fileTimeout   = 5 * time.Minute
)

// A Client calls the Bot API. Each method makes one attempt, and no error holds the token.
// What Telegram turns down is a *gateways.SendError.
type Client struct {
	config     Config
	wellFormed bool
	// The library is only a transport: its types predate topics, and its poll loop loses updates.
	api tgbotapi.BotAPI
}

var tokenShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+:[\w-]+$`) })

// New touches no network.
func New(config Config) *Client {
	config.APIURL = strings.TrimRight(cmp.Or(config.APIURL, defaultAPIURL), "/")
	config.SendsPerSecond = cmp.Or(config.SendsPerSecond, defaultSendsPerSecond)
	c := &Client{
		config:     config,
		wellFormed: config.Enabled() && tokenShape().MatchString(config.Token),
		api:        tgbotapi.BotAPI{Token: config.Token},
	}
	c.api.SetAPIEndpoint(strings.ReplaceAll(config.APIURL, "%", "%%") + "/bot%s/%s")
	return c
}

type params = tgbotapi.Params

// call decodes the method's result into result, unless that is nil.
func (c *Client) call(ctx context.Context, method string, args params, result any) error {
	return c.request(ctx, callTimeout, method, args, result)
}

func (c *Client) request(ctx context.Context, timeout time.Duration, method string, args params, result any, files ...tgbotapi.RequestFile) error {
	if !c.wellFormed {
		return badToken("The Telegram bot token does not have the form 123456:ABC-def.")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	exchange := &exchange{ctx: ctx}
	api := c.api
	api.Client = exchange

	var reply *tgbotapi.APIResponse
	var err error
	if len(files) == 0 {
		reply, err = api.MakeRequest(method, args)
	} else {
		reply, err = api.UploadFiles(method, args, files)
	}
	if err == nil && result != nil {
		err = json.Unmarshal(reply.Result, result)
	}
	if err == nil {
		return nil
	}
	if reply != nil && reply.ErrorCode/100 == 4 {
		return refusal(reply.ErrorCode, c.scrub(reply.Description), reply.Parameters)
	}
	if exchange.status == http.StatusRequestEntityTooLarge { // from a proxy, so not JSON
		return refusal(exchange.status, "the file is too large", nil)
	}
	return c.noAnswer(ctx, exchange.status, err)
}

// An exchange gives one of the library's requests a context, and notes the status that the library drops.
// It follows no redirect, since that would hand the token to another host in the Referer.
type exchange struct {
	ctx    context.Context
	status int
}

func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	response, err := httpx.Transport.RoundTrip(request.WithContext(e.ctx))
	if err == nil {
		e.status = response.StatusCode
	}
	return response, err
}

// encode is for our own argument types, all of which JSON can hold.
func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
