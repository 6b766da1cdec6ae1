package email

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"html"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// letter is a mail and its envelope.
type letter struct {
	from string
	to   []string
	text bytes.Buffer
}

// composer makes mails of events. It is safe for concurrent use.
type composer struct {
	opts     Options
	lists    []addressList
	template mustache // nil without template_file
}

// addressList is an option that holds addresses.
type addressList struct {
	option, header string
	template       event.Template
}

func newComposer(o Options, env *plugin.Env) *composer {
	o.Body = event.ParseTemplate(strings.ReplaceAll(o.Body.String(), `\n`, "\n"))
	c := &composer{opts: o, lists: []addressList{
		{"from", "From", o.From}, {"replyto", "Reply-To", o.ReplyTo}, {"to", "To", o.To}, {"cc", "Cc", o.CC}, {"bcc", "", o.BCC},
	}}
	if strings.ContainsAny(o.Domain, " \r\n") {
		env.Errorf(plugin.CodeInvalidOption, env.At("domain"), "domain takes a host name")
	}
	for _, list := range c.lists {
		if !list.template.IsStatic() {
			continue
		}
		if _, err := c.addresses(list, nil); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At(list.option), "%v", err).Hintf("write addresses such as ops@example.com, Ada <ada@example.com>")
		}
	}
	if o.TemplateFile != "" {
		text, err := textfile.Read(string(o.TemplateFile))
		if err == nil {
			c.template, _, err = parseMustache(text, "")
		}
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("template_file"), "template_file: %v", err)
		}
	}
	return c
}

// addresses parses a list, so that no text of an event can be more than an address.
func (c *composer) addresses(list addressList, e *event.Event) ([]*mail.Address, error) {
	text, err := fill(list.template, e)
	if err != nil || strings.TrimSpace(text) == "" {
		return nil, err
	}
	if list.template.IsStatic() && !strings.Contains(text, "@") {
		text = strings.ReplaceAll(text+",", ",", "@"+c.opts.Domain+",")
	}
	found, err := mail.ParseAddressList(text)
	if err != nil {
		found, err = mail.ParseAddressList(strings.ReplaceAll(text, ";", ",")) // as Outlook writes a list
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %.200q is not a list of addresses: %w", list.option, text, err)
	}
	return found, nil
}

func fill(t event.Template, e *event.Event) (string, error) {
	text, err := t.Append(nil, e)
	return string(text), err
}

// address fills in the envelope, and writes the headers that hold addresses.
func (c *composer) address(l *letter, e *event.Event) error {
	for _, list := range c.lists {
		found, err := c.addresses(list, e)
		if err != nil {
			return err
		}
		var written []string
		for _, a := range found {
			written = append(written, a.String())
			bare := strings.Trim((&mail.Address{Address: a.Address}).String(), "<>")
			if list.option == "from" {
				l.from = bare
			} else if list.option != "replyto" && !slices.Contains(l.to, bare) {
				l.to = append(l.to, bare)
			}
		}
		if list.header != "" && written != nil {
			writeHeader(&l.text, list.header, strings.Join(written, ",\r\n "))
		}
	}
	if l.from == "" || l.to == nil {
		return errors.New("the mail has no sender, or no recipient")
	}
	return nil
}

func (c *composer) compose(e *event.Event, attached []part) (*letter, error) {
	l := new(letter)
	subject, badSubject := fill(c.opts.Subject, e)
	body, badBody := c.body(e)
	if err := errors.Join(c.address(l, e), badSubject, badBody); err != nil {
		return nil, err
	}
	if len(attached) > 0 {
		body = multipartOf("mixed", append([]part{body}, attached...))
	}
	writeHeader(&l.text, "Subject", headerText(subject))
	writeHeader(&l.text, "Date", time.Now().Format(time.RFC1123Z))
	writeHeader(&l.text, "Message-ID", "<"+rand.Text()+"@"+c.opts.Domain+">")
	writeHeader(&l.text, "MIME-Version", "1.0")
	l.text.Write(body)
	return l, nil
}

func (c *composer) body(e *event.Event) (part, error) {
	text, err := fill(c.opts.Body, e)
	if err != nil || c.template == nil && c.opts.HTMLBody.String() == "" {
		return textPart("plain", text), err
	}
	page, err := c.page(e)
	return multipartOf("alternative", []part{textPart("plain", text), textPart("html", page)}), err
}

func (c *composer) page(e *event.Event) (string, error) {
	if c.template != nil {
		return string(c.template.append(nil, []event.Value{e.Root().Value()})), nil
	}
	page, err := c.opts.HTMLBody.AppendEscaped(nil, e, func(dst []byte, text string) []byte { return append(dst, html.EscapeString(text)...) })
	return string(page), err
}

// readAttachments returns a part for each file, and their size.
func (c *composer) readAttachments() (parts []part, size int, err error) {
	for _, path := range c.opts.Attachments {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, 0, fmt.Errorf("cannot read an attachment: %w", err)
		}
		attached := filePart(filepath.Base(path), data)
		parts, size = append(parts, attached), size+len(attached)
	}
	return parts, size, nil
}
