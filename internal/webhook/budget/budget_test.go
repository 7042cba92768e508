package budget

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// held is a limiter around a handler that answers only once it is released. It needs a synctest bubble.
type held struct {
	http.Handler
	release  chan struct{}
	inFlight atomic.Int64

	mutex sync.Mutex
	codes map[int]int
}

func newHeld() *held {
	h := &held{release: make(chan struct{}), codes: map[int]int{}}
	h.Handler = Limit(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		h.inFlight.Add(1)
		defer h.inFlight.Add(-1)
		<-h.release
	}))
	return h
}

var zeros = make([]byte, 8<<20)

// send returns once each review is being answered, waits, or was refused. A size of -1 is unknown.
func (h *held) send(count int, size int64) {
	for range count {
		go func() {
			r := httptest.NewRequest(http.MethodPost, "/?timeout=3s", bytes.NewReader(zeros))
			r.ContentLength = size
			w := httptest.NewRecorder()
			h.ServeHTTP(w, r)
			h.mutex.Lock()
			defer h.mutex.Unlock()
			h.codes[w.Code]++
		}()
	}
	synctest.Wait()
}

func (h *held) finish(t *testing.T, answered, refused int) {
	t.Helper()
	close(h.release)
	synctest.Wait()
	if h.codes[http.StatusOK] != answered || h.codes[http.StatusServiceUnavailable] != refused {
		t.Errorf("the statuses are %v, want %d answered and %d refused", h.codes, answered, refused)
	}
}

func TestOnlySoManyBytesAreAnsweredAtOnce(t *testing.T) {
	for name, c := range map[string]struct{ size, want int64 }{
		"ordinary reviews":           {8 << 10, 100},
		"the largest small reviews":  {small, 64},
		"medium reviews":             {256 << 10, 8},
		"workloads of 1 MiB":         {2 << 20, 2},
		"larger than the whole lane": {8 << 20, 1},
		"of unknown size":            {-1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := newHeld()
				h.send(100, c.size)
				if got := h.inFlight.Load(); got != c.want {
					t.Errorf("%d are being answered, want %d", got, c.want)
				}
				h.finish(t, 100, 0)
			})
		})
	}
}

func TestAFloodOfLargeReviewsIsShedAndDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHeld()
		h.send(1000, 2<<20)
		h.send(50, 8<<10)
		h.send(5, 200<<10)
		if got := h.inFlight.Load(); got != 2+50+5 {
			t.Errorf("%d are being answered, want 2 large ones and all the others", got)
		}
		h.finish(t, 2+128+50+5, 1000-2-128)
	})
}

func TestAReviewDoesNotWaitLongerThanTheAPIServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHeld()
		h.send(10, 2<<20)
		time.Sleep(3 * time.Second)
		h.finish(t, 2, 8)
	})
}

func TestASmallReviewThatIsOnItsWayHoldsNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHeld()
		body, sender := io.Pipe()
		defer sender.Close()
		r := httptest.NewRequest(http.MethodPost, "/", body)
		r.ContentLength = small
		go h.ServeHTTP(httptest.NewRecorder(), r)
		synctest.Wait()
		h.send(64, small)
		if got := h.inFlight.Load(); got != 64 {
			t.Errorf("%d are being answered, want all 64", got)
		}
		h.finish(t, 64, 0)
	})
}

func TestAPanicGivesItsTurnBack(t *testing.T) {
	limited := Limit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for i := range 3 {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("review %d did not get a turn", i)
				}
			}()
			limited.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(zeros)))
		}()
	}
}

func TestTheBodyArrivesWhole(t *testing.T) {
	server := httptest.NewServer(Limit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || int64(len(body)) != r.ContentLength {
			t.Errorf("got %d of %d bytes: %v", len(body), r.ContentLength, err)
		}
	})))
	defer server.Close()
	for _, size := range []int{0, 1, small, small + 1, 8 << 20} {
		response, err := server.Client().Post(server.URL, "application/json", bytes.NewReader(zeros[:size]))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Errorf("%d bytes got %s", size, response.Status)
		}
	}
}

func BenchmarkOrdinaryReview(b *testing.B) {
	limited := Limit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	r, w := httptest.NewRequest(http.MethodPost, "/", nil), httptest.NewRecorder()
	r.ContentLength = 8 << 10
	for b.Loop() {
		r.Body = io.NopCloser(bytes.NewReader(zeros))
		limited.ServeHTTP(w, r)
	}
}
