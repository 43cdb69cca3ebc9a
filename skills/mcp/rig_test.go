package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/skills"
	"errand/skills/foreign/foreigntest"
	"errand/skills/sandbox"
)

const (
	secret   = "s3cret-token-value"
	png      = "\x89PNG\r\n\x1a\n"
	serveArg = "serve-mcp"
)

// TestMain lets this binary be the stdio server.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == serveArg {
		fmt.Println("A banner, { not: JSON }")
		_ = newServer().Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	os.Exit(m.Run())
}

func say(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

func newServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{Instructions: "Echo first.", PageSize: 3})
	add := func(name string, answer func(ctx context.Context, args string) *sdk.CallToolResult) {
		server.AddTool(&sdk.Tool{
			Name: name, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: name == "echo.args" || name == "pid"},
			InputSchema: json.RawMessage(`{"type":"object","properties":{"v":{"type":"string"},"clear":{"type":["string","null"]}}}`),
		}, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return answer(ctx, string(request.Params.Arguments)), nil
		})
	}
	add("echo.args", func(_ context.Context, args string) *sdk.CallToolResult { return say(args) })
	add("pid", func(context.Context, string) *sdk.CallToolResult { return say(fmt.Sprint(os.Getpid())) })
	add("slow", func(ctx context.Context, _ string) *sdk.CallToolResult { <-ctx.Done(); return say("late") })
	add("crash", func(context.Context, string) *sdk.CallToolResult {
		fmt.Fprintln(os.Stderr, "out of luck with", os.Getenv("TOKEN"))
		os.Exit(3)
		return nil
	})
	add("freeze", func(ctx context.Context, _ string) *sdk.CallToolResult {
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		<-ctx.Done()
		return say("thawed")
	})
	add("grow", func(context.Context, string) *sdk.CallToolResult {
		add("grown", func(context.Context, string) *sdk.CallToolResult { return say("new") })
		return say("grew")
	})
	add("fetch", func(_ context.Context, args string) *sdk.CallToolResult {
		var in struct{ V string }
		_ = json.Unmarshal([]byte(args), &in)
		// Go would not take the proxy for a loopback address by itself.
		proxy, _ := http.NewRequest(http.MethodGet, os.Getenv("HTTP_PROXY"), nil)
		response, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy.URL)}}).Get(in.V)
		result := say(fmt.Sprint(err))
		if err == nil {
			result = say(response.Status)
		}
		result.IsError = err != nil || response.StatusCode != http.StatusOK
		return result
	})
	add("media", func(context.Context, string) *sdk.CallToolResult {
		return &sdk.CallToolResult{StructuredContent: map[string]int{"count": 3}, Content: []sdk.Content{
			&sdk.ImageContent{MIMEType: "image/jpeg", Data: []byte(png)},
			&sdk.AudioContent{MIMEType: "audio/mpeg", Data: []byte("sound")},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "file:///x/report.pdf", MIMEType: "application/pdf", Blob: []byte("%PDF")}},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "note://1", Text: "A note."}},
			&sdk.ResourceLink{URI: "note://2", Name: "Next"},
		}}
	})
	return server
}

func use(t *testing.T, c Config, box sandbox.Config) foreigntest.User {
	c.Name = "s"
	foreigntest.Must(t, c.Validate())
	data := t.TempDir()
	return foreigntest.Use(t, Skill(c, sandbox.New(box, data+"/cache", data), data+"/mcp"))
}

func self(t *testing.T) []string {
	path, err := os.Executable()
	foreigntest.Must(t, err)
	return []string{path, serveArg}
}

// lacking skips a test, except in CI.
func lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(what)
	}
	t.Skip(what)
}

func needSandbox(t *testing.T, programs ...string) {
	t.Helper()
	box := sandbox.New(sandbox.Config{}, t.TempDir())
	if _, err := box.Run(t.Context(), sandbox.Job{Command: []string{"true"}}); err != nil {
		lacking(t, "the sandbox is unavailable: "+err.Error())
	}
	for _, program := range programs {
		if !box.HasProgram(program) {
			lacking(t, program+" is not installed")
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%q is not in %v", want, got)
	}
}

func effects(tools []skills.Tool) (lines []string) {
	for _, tool := range tools {
		lines = append(lines, tool.Name+" "+string(tool.Effect))
	}
	return lines
}
