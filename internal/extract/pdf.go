package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxPages     = 5000
	pdfMemory    = 512 << 20
	wasmPageSize = 64 << 10
	pdfTime      = 5 * time.Minute
	pdfsAtOnce   = 2
	idleTime     = 5 * time.Second
)

// A pdfReader runs PDFium as WebAssembly. Each document gets an engine of its own, which ends with it.
type pdfReader struct {
	cacheDir  string
	slots     chan struct{}
	timeLimit time.Duration
	release   atomic.Pointer[time.Timer]
}

func newPDFReader(cacheDir string) *pdfReader {
	return &pdfReader{cacheDir: cacheDir, slots: make(chan struct{}, pdfsAtOnce), timeLimit: pdfTime}
}

func (r *pdfReader) read(ctx context.Context, data []byte, emit emitter) error {
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err := r.withEngine(ctx, func(engine pdfium.Pdfium) error {
		// The clock stands still while the caller deals with a page.
		left, since := r.timeLimit, time.Now()
		clock := time.AfterFunc(left, func() { cancel(errSlow) })
		defer clock.Stop()
		return readPages(engine, data, func(page Section) error {
			clock.Stop()
			if left -= time.Since(since); left <= 0 {
				return errSlow
			}
			err := emit(page)
			since = time.Now()
			clock.Reset(left)
			return err
		})
	})
	if err != nil && !errors.Is(err, errStopped) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r *pdfReader) withEngine(ctx context.Context, use func(pdfium.Pdfium) error) error {
	defer r.releaseLater()
	cache, err := r.openCache()
	if err != nil {
		return fmt.Errorf("open the PDF engine's cache: %w", err)
	}
	defer cache.Close(ctx)
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, MaxTotal: 1, Stdout: io.Discard, Stderr: io.Discard,
		FSConfig: wazero.NewFSConfig(), // left out, it would mount the whole disk
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(cache).WithCloseOnContextDone(true).WithMemoryLimitPages(pdfMemory / wasmPageSize),
	})
	if err != nil {
		return fmt.Errorf("compile the PDF engine: %w", err)
	}
	defer pool.Close()
	engine, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return fmt.Errorf("start the PDF engine: %w", err)
	}
	return use(engine)
}

func (r *pdfReader) openCache() (wazero.CompilationCache, error) {
	if r.cacheDir == "" {
		return wazero.NewCompilationCache(), nil
	}
	return wazero.NewCompilationCacheWithDir(r.cacheDir)
}

// releaseLater hands back the memory of ended engines, which an idle process would keep for minutes.
func (r *pdfReader) releaseLater() {
	if earlier := r.release.Swap(time.AfterFunc(idleTime, debug.FreeOSMemory)); earlier != nil {
		earlier.Stop()
	}
}

// readPages takes the text in the order in which it was typeset, which keeps columns apart.
func readPages(engine pdfium.Pdfium, data []byte, emit emitter) error {
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return errEncrypted
	}
	if err != nil {
		return errCorrupt.because(err)
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return errCorrupt.because(err)
	}
	if count.PageCount > maxPages {
		return errPages
	}
	for index := range count.PageCount {
		page, err := pageText(engine, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: index}})
		if err != nil {
			reason := &refusal{fmt.Sprintf("is corrupt at page %d, or that page needs more than 512 MB of memory", index+1), errSlow.fix}
			return reason.because(err)
		}
		if err := emit(Section{Page: index + 1, Text: mend(page)}); err != nil {
			return err
		}
	}
	return nil
}

// pageText asks for all characters at once, where the library's GetPageText makes a call for each.
func pageText(engine pdfium.Pdfium, page requests.Page) (string, error) {
	loaded, err := engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	defer func() { _, _ = engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	chars, err := engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || chars.Count <= 0 {
		return "", err
	}
	found, err := engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: chars.Count})
	if err != nil {
		return "", err
	}
	return found.Text, nil
}
