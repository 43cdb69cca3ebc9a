package emulator

import (
	"slices"
	"sync"
)

// A Recorder is the memory of a stand-in without state: its requests, the client's mistakes and the faults to come.
type Recorder[Request any] struct {
	mu         sync.Mutex
	requests   []Request
	violations []string
	faults     []int
}

// Fail queues statuses for the next requests, one each.
func (r *Recorder[Request]) Fail(statuses ...int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = append(r.faults, statuses...)
}

// Record keeps a well-formed request, and returns the status of the fault that is due, or 0.
func (r *Recorder[Request]) Record(request Request) (fault int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, request)
	if len(r.faults) > 0 {
		fault, r.faults = r.faults[0], r.faults[1:]
	}
	return fault
}

// Requests returns the well-formed requests so far, in the order of their arrival.
func (r *Recorder[Request]) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Violate keeps a mistake of the client's.
func (r *Recorder[Request]) Violate(mistake string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.violations = append(r.violations, mistake)
}

// Violations returns the client's mistakes so far.
func (r *Recorder[Request]) Violations() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.violations)
}
