package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"sync"
)

// Agent is a function of lilygate's that runs as the first process of a
// sandbox. It receives Requests from the host and sends Responses back.
type Agent[Request, Response any] struct {
	name string
}

// agents holds the inside of every agent, by name.
var agents = map[string]func(*Inside, *wire) error{}

// NewAgent declares an agent. Call it to initialize a package-level variable,
// so that both the host and the sandbox's copy of lilygate know the agent.
func NewAgent[Request, Response any](name string, serve func(*Inside, *Link[Request, Response]) error) Agent[Request, Response] {
	agents[name] = func(in *Inside, w *wire) error {
		return serve(in, &Link[Request, Response]{wire: w})
	}
	return Agent[Request, Response]{name: name}
}

// Start starts the agent in a new sandbox. The caller must close the session.
func (a Agent[Request, Response]) Start(ctx context.Context, h *Host, spec Spec) (*Session[Request, Response], error) {
	p, err := h.start(ctx, a.name, spec)
	if err != nil {
		return nil, err
	}
	return &Session[Request, Response]{process: p}, nil
}

// Session is the host's end of a running agent.
type Session[Request, Response any] struct {
	process *process
}

// Send passes a request to the agent.
func (s *Session[Request, Response]) Send(request Request) error {
	// An agent that has failed is not listening, and Receive will say why.
	if err := s.process.wire.send(header{}, request); err != nil && !isHangUp(err) {
		return err
	}
	return nil
}

// Receive waits for the agent's next response. If the sandbox has ended
// instead, the error says why: a [*LimitError], for one.
func (s *Session[Request, Response]) Receive() (Response, error) {
	var response Response
	head, err := s.process.wire.receive(&response)
	switch {
	case err != nil:
		return response, s.process.explain(err)
	case head.Breach != nil:
		return response, head.Breach
	case head.Failure != "":
		return response, errors.New(head.Failure)
	}
	return response, nil
}

// Ask sends a request and waits for the response.
func (s *Session[Request, Response]) Ask(request Request) (Response, error) {
	if err := s.Send(request); err != nil {
		var none Response
		return none, err
	}
	return s.Receive()
}

// Close ends the sandbox, and returns when its last process and file are gone.
func (s *Session[Request, Response]) Close() error {
	return s.process.close()
}

// Link is the agent's end of a session.
type Link[Request, Response any] struct {
	wire *wire
}

// Receive waits for the host's next request.
func (l *Link[Request, Response]) Receive() (Request, error) {
	var request Request
	_, err := l.wire.receive(&request)
	return request, err
}

// Send passes a response to the host.
func (l *Link[Request, Response]) Send(response Response) error {
	return l.wire.send(header{}, response)
}

// Func is an agent that answers one request.
type Func[Request, Response any] struct {
	agent Agent[Request, Response]
}

// NewFunc declares a Func, under the same rule as [NewAgent].
func NewFunc[Request, Response any](name string, f func(*Inside, Request) (Response, error)) Func[Request, Response] {
	return Func[Request, Response]{agent: NewAgent(name, func(in *Inside, link *Link[Request, Response]) error {
		request, err := link.Receive()
		if err != nil {
			return err
		}
		response, err := f(in, request)
		if err != nil {
			return err
		}
		return link.Send(response)
	})}
}

// Call runs the function in a new sandbox.
func (f Func[Request, Response]) Call(ctx context.Context, h *Host, spec Spec, request Request) (Response, error) {
	session, err := f.agent.Start(ctx, h, spec)
	if err != nil {
		var none Response
		return none, err
	}
	response, err := session.Ask(request)
	closeErr := session.Close()
	if err == nil {
		err = session.process.lateBreach()
	}
	return response, errors.Join(err, closeErr)
}

// wire carries gob messages: a header, then a value unless the header is bad news.
type wire struct {
	sending sync.Mutex
	encoder *gob.Encoder
	decoder *gob.Decoder
	// room is what is left of the present message's limit.
	room  *io.LimitedReader
	limit int64
}

// maxMessage bounds what a sandbox can make the daemon hold. The largest are the scripts of a whole package.
const maxMessage = 1 << 30

type header struct {
	Failure string
	Breach  *LimitError
}

func newWire(rw io.ReadWriter) *wire {
	room := &io.LimitedReader{R: rw}
	return &wire{encoder: gob.NewEncoder(rw), decoder: gob.NewDecoder(room), room: room, limit: maxMessage}
}

func (w *wire) send(head header, value any) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	if err := w.encoder.Encode(head); err != nil || head != (header{}) {
		return err
	}
	return w.encoder.Encode(value)
}

func (w *wire) receive(value any) (header, error) {
	var head header
	w.room.N = w.limit
	if err := w.decoder.Decode(&head); err != nil || head != (header{}) {
		return head, err
	}
	err := w.decoder.Decode(value)
	if err != nil && w.room.N == 0 {
		return header{Breach: breach("gave a result of more than %d MiB", w.limit>>20)}, nil
	}
	return head, err
}

// Jailed declares a Func that calls f in the jail.
func Jailed[Request, Response any](name string, f func(Request) (Response, error)) Func[Request, Response] {
	return NewFunc(name, func(in *Inside, request Request) (response Response, err error) {
		err = in.Enter(func(*Jail) error {
			response, err = f(request)
			return err
		})
		return response, err
	})
}
