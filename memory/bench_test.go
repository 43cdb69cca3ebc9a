package memory

import (
	"context"
	"fmt"
	"hash/crc64"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/internal/extract"
	"errand/internal/store/storetest"
)

// prose draws words by Zipf's law, less the commonest 30, as a query leaves out its fillers.
type prose struct{ *rand.Zipf }

func newProse() prose { return prose{rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 30, 30_000)} }

func (p prose) words(n int) string {
	var out strings.Builder
	for range n {
		fmt.Fprintf(&out, "w%d ", p.Uint64())
	}
	return out.String()
}

// passages have 80 words, about as many as count in an English chunk of 1,000 bytes.
func (p prose) passages(n int, each func(i int)) iter.Seq2[extract.Section, error] {
	return func(yield func(extract.Section, error) bool) {
		for i := 0; i < n && yield(extract.Section{Page: i + 1, Text: p.words(80)}, nil); i++ {
			each(i)
		}
	}
}

// instant stands in for a model of 384 dimensions, so that a benchmark holds no call to one.
func instant(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		random, vector := rand.New(rand.NewPCG(crc64.Checksum([]byte(text), crc64.MakeTable(crc64.ISO)), 0)), make([]float32, 384)
		for i := range vector {
			vector[i] = float32(random.NormFloat64())
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

func reportLatency(b *testing.B, name string, do func() error) {
	b.Run(name, func(b *testing.B) {
		var took []time.Duration
		for b.Loop() {
			start := time.Now()
			if err := do(); err != nil {
				b.Fatal(err)
			}
			took = append(took, time.Since(start))
		}
		slices.Sort(took)
		b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
		b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
	})
}

func BenchmarkSearch50000Chunks(b *testing.B) {
	e, view, p := NewEngine(storetest.Open(b), embedderFunc(instant)), direct(1), newProse()
	for i := range 500 {
		if _, err := e.Add(b.Context(), view, true, fmt.Sprint(i), p.passages(100, func(int) {})); err != nil {
			b.Fatal(err)
		}
	}
	catch(b, e)
	reportLatency(b, "fused", func() error { _, _, err := e.Search(b.Context(), view, p.words(4), 5); return err })
	reportLatency(b, "keyword", func() error { _, err := e.chunksByKeyword(view, p.words(4), fusedDepth); return err })
	reportLatency(b, "vector", func() error { _, err := e.byMeaning(b.Context(), view, ofChunks, p.words(4), searching); return err })
}

func BenchmarkRecallAmong100000(b *testing.B) {
	for _, people := range []int64{100, 1} {
		b.Run(fmt.Sprint(100_000/people, "InView"), func(b *testing.B) {
			e, p := NewEngine(storetest.Open(b), embedderFunc(instant)), newProse()
			for batch := range int64(100) {
				statements := make([]string, 1000)
				for i := range statements {
					statements[i] = p.words(6)
				}
				add(b, e.db, direct(batch%people), statements...)
			}
			catch(b, e)
			for name, e := range map[string]*Engine{"fused": e, "keyword": NewEngine(e.db, nil)} {
				reportLatency(b, name, func() error { _, err := e.Recall(b.Context(), direct(0), p.words(6), false, neverShown); return err })
			}
		})
	}
}

func BenchmarkIngest(b *testing.B) {
	for _, chunks := range []int{2_000, 10_000, 50_000} {
		b.Run(fmt.Sprint(chunks), func(b *testing.B) {
			var peak uint64
			var adding, embedding time.Duration
			sample := func(i int) {
				if i%512 == 0 {
					var stats runtime.MemStats
					runtime.ReadMemStats(&stats)
					peak = max(peak, stats.HeapInuse)
				}
			}
			for b.Loop() {
				e, start := NewEngine(storetest.Open(b), embedderFunc(instant)), time.Now()
				if _, err := e.Add(b.Context(), direct(1), true, "big", newProse().passages(chunks, sample)); err != nil {
					b.Fatal(err)
				}
				adding, start = adding+time.Since(start), time.Now()
				if err := e.Catch(b.Context(), func(done, _ int) { sample(done) }); err != nil {
					b.Fatal(err)
				}
				embedding += time.Since(start)
			}
			b.ReportMetric(float64(adding.Microseconds())/float64(b.N*chunks), "add-µs/chunk")
			b.ReportMetric(float64(embedding.Microseconds())/float64(b.N*chunks), "vector-µs/chunk")
			b.ReportMetric(float64(peak)/(1<<20), "peak-heap-MB")
		})
	}
}
