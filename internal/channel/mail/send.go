package mail

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// signInRequired is the one 5xx reply to a mail that is about the account (RFC 4954).
const signInRequired = 530

// quotaWait is the time between attempts while a quota is used up.
const quotaWait = 30 * time.Minute

// Deliver implements [wake.Channel].
func (c *Channel) Deliver(ctx context.Context, d wake.Delivery) error {
	return c.DeliverFiles(ctx, d, nil)
}

// DeliverFiles implements [wake.FileChannel].
//
// A failure is permanent if the address is not listed, or the server refuses the mail itself with a 5xx. A quota, or
// failing to connect or sign in, is not: the answer should go out once the account works again.
func (c *Channel) DeliverFiles(ctx context.Context, d wake.Delivery, files []wake.File) error {
	if _, err := c.Resolve(d.To); err != nil {
		return &wake.DeliveryError{Err: err, Permanent: true}
	}
	failure := c.send(ctx, d, files)
	if failure.Permanent && len(files) > 0 { // servers refuse some kinds of file, and the text should not go with them
		d.Text = answer.LeftOut(d.Text, "the mail server refused a mail that had files", answer.Names(files)...)
		failure = c.send(ctx, d, nil)
	}
	if failure.Err != nil {
		return failure
	}
	return nil
}

// send makes one attempt, whose result has no Err if it succeeded.
func (c *Channel) send(ctx context.Context, d wake.Delivery, files []wake.File) *wake.DeliveryError {
	const slowLine = 100 << 10 // bytes a second
	timeout := c.timeout
	for _, f := range files {
		timeout += time.Duration(f.Size/slowLine) * time.Second
	}
	to, failure := strings.ToLower(d.To.Name()), &wake.DeliveryError{}
	failure.Err = c.submit(ctx, timeout, func(client *smtp.Client) error {
		if limit, _ := client.MaxMessageSize(); limit > 0 {
			d.Text, files = fitFiles(d.Text, files, int64(limit))
		}
		var writing sync.WaitGroup
		defer writing.Wait()
		mail, out := io.Pipe()
		defer mail.Close()
		writing.Go(func() { out.CloseWithError(c.compose(ctx, out, d, to, files)) })

		err := client.SendMail(c.address, []string{to}, mail) // it does not end a mail that it could not read whole
		if reply, refused := errors.AsType[*smtp.SMTPError](err); refused && isQuota(reply) {
			failure.RetryAfter = quotaWait
		} else if refused {
			failure.Permanent = reply.Code/100 == 5 && reply.Code != signInRequired
		}
		return err
	})
	return failure
}

// fitFiles leaves out the files for which a mail of at most limit bytes has no room, and says so in its text.
func fitFiles(text string, files []wake.File, limit int64) (_ string, kept []wake.File) {
	const headers = 16 << 10
	room := limit - headers - 4*int64(len(text)) // it is sent twice, and encoded
	var leftOut []string
	for _, f := range files {
		if encoded := f.Size * 78 / 57; encoded <= room { // a line of base64 holds 57 bytes
			kept, room = append(kept, f), room-encoded
		} else {
			leftOut = append(leftOut, f.Name)
		}
	}
	return answer.LeftOut(text, "the mail server takes no mail of more than "+words.Size(limit), leftOut...), kept
}

// isQuota recognizes a limit that is lifted in time, which providers report as if it were
// final: Gmail's day of mail, a full mailbox, and Microsoft's, which only its text names.
func isQuota(reply *smtp.SMTPError) bool {
	return reply.Code/100 == 5 &&
		(slices.Contains([]smtp.EnhancedCode{{5, 4, 5}, {5, 2, 2}}, reply.EnhancedCode) || strings.Contains(strings.ToLower(reply.Message), "quota"))
}

// submit signs in to the SMTP server, and calls send unless that is nil.
func (c *Channel) submit(ctx context.Context, timeout time.Duration, send func(*smtp.Client) error) error {
	// A timer, not a deadline: at a deadline a dial can fail before ctx has its cause.
	ctx, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	defer time.AfterFunc(timeout, func() { hangUp(fmt.Errorf("not done after %s", timeout)) }).Stop()
	client, err := c.signInSMTP(ctx)
	if err == nil && send != nil {
		err = send(client)
	}
	if err == nil {
		_ = client.Quit() // the mail has been accepted, however this ends
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("SMTP server %s: %w", c.smtp.addr, err)
}

// signInSMTP returns a client whose connection lasts until ctx ends.
func (c *Channel) signInSMTP(ctx context.Context) (*smtp.Client, error) {
	credential, err := c.credential(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := c.smtp.dial(ctx)
	if err != nil {
		return nil, connectError(err)
	}
	var client *smtp.Client
	if c.smtp.implicit {
		client = smtp.NewClient(conn)
	} else if client, err = smtp.NewClientStartTLS(conn, c.smtp.tls); err != nil {
		return nil, connectError(err)
	}
	if err := client.Hello(domainOf(c.address)); err != nil {
		return nil, connectError(err)
	}
	if err := client.Auth(credential.mechanism(client.SupportsAuth)); err != nil {
		return nil, credential.refused(err)
	}
	return client, nil
}
