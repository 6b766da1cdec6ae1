//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

// custom returns a job that runs the filters over the input.
func (b *bench) custom(name, filters, input string, flags ...string) (job, error) {
	j := b.job("", flags...)
	j.config, j.input = b.path(strings.ReplaceAll(name, " ", "-")+".conf"), input
	text := "input { stdin { } }\nfilter {\n" + filters + "\n}\noutput { file { path => \"${OUT}\" codec => json_lines } }\n"
	return j, os.WriteFile(j.config, []byte(text), 0o644)
}

// generated writes seeded lines to a scratch file.
func (b *bench) generated(name string, lines int, line func(r *rand.Rand) string) (string, error) {
	r := rand.New(rand.NewPCG(3, 4))
	return b.path(name), create(b.path(name), func(w io.Writer) error {
		for range lines {
			fmt.Fprintln(w, line(r))
		}
		return nil
	})
}

func address(r *rand.Rand) string {
	return fmt.Sprintf("%d.%d.%d.%d", 11+r.IntN(110), r.IntN(256), r.IntN(256), r.IntN(256))
}

// variants times what the four workloads leave out.
func (b *bench) variants() error {
	syslog, err1 := b.generated("syslog.log", b.lines, func(r *rand.Rand) string {
		return fmt.Sprintf("<%d>Mar %2d 10:%02d:%02d web-%d sshd[%d]: Accepted publickey for deploy from %s port %d ssh2",
			r.IntN(190), 1+r.IntN(28), r.IntN(60), r.IntN(60), r.IntN(40), r.IntN(65000), address(r), r.IntN(65000))
	})
	pairs, err2 := b.generated("pairs.log", b.lines, func(r *rand.Rand) string {
		return fmt.Sprintf(`date=2024-03-01 time=10:05:%02d device=edge-%d level=notice src=%s sport=%d dst=%s dport=443 proto=6 action=accept policy="allow web" sent=%d`,
			r.IntN(60), r.IntN(9), address(r), r.IntN(65000), address(r), r.IntN(90_000))
	})
	single, err3 := b.shortened(b.job("parse", "-b", "1"), max(b.lines/5, 1))
	failures := []error{err1, err2, err3}
	contenders := []contender{b.timed("parse", b.job("parse")), b.timed("parse, batch size 1", single)}
	add := func(name, proof, filters, input string, flags ...string) {
		j, err := b.custom(name, filters, input, flags...)
		j.proof = proof
		contenders = append(contenders, b.timed(name, j))
		failures = append(failures, err)
	}
	const date = ` date { match => ["timestamp", "dd/MMM/yyyy:HH:mm:ss Z"] }`
	add("parse, ECS on", `"status_code"`, `grok { match => { "message" => "%{COMBINEDAPACHELOG}" } }`+date, b.input, "--pipeline.ecs_compatibility", "v8")
	add("ten groks, last matches", `"verb"`, `grok { match => { "message" => [
		"%{SYSLOGLINE}", "%{SYSLOG5424LINE}", "%{HTTPD_ERRORLOG}", "%{HAPROXYHTTP}", "%{ELB_ACCESS_LOG}", "%{TOMCATLOG}", "%{POSTGRESQL}",
		"%{TIMESTAMP_ISO8601:time} %{LOGLEVEL:level} %{GREEDYDATA:text}", "%{COMBINEDAPACHELOG} %{NUMBER:seconds}$", "%{COMBINEDAPACHELOG}"] } }`, b.input)
	add("syslog", `"syslog_severity"`, `grok { match => { "message" => "^<%{POSINT:syslog_pri}>%{SYSLOGBASE} %{GREEDYDATA:text}" } } syslog_pri { }
		date { match => ["timestamp", "MMM  d HH:mm:ss", "MMM dd HH:mm:ss"] }`, syslog)
	add("kv", `"sport"`, `kv { }`, pairs)
	add("dissect", `"verb"`, `dissect { mapping => { "message" => '%{clientip} %{ident} %{auth} [%{timestamp}] "%{verb} %{request} HTTP/%{httpversion}" %{response} %{bytes} "%{referrer}" "%{agent}"' } }`+date, b.input)
	if err := errors.Join(failures...); err != nil {
		return err
	}
	_, err := b.table("Other filters", contenders...)
	return err
}

// longerSnippet does what the Ruby of real configs does: it splits, loops, matches and builds a hash.
const longerSnippet = `
	words = event.get('message').split(' ')
	path, query = words[6].to_s.split('?', 2)
	params = {}
	query.to_s.split('&').each do |pair|
		name, value = pair.split('=', 2)
		params[name.downcase] = value unless name.nil? || value.nil?
	end
	folders = path.to_s.split('/').reject { |part| part.empty? }
	event.set('[url][depth]', folders.length)
	event.set('[url][params]', params) unless params.empty?
	event.set('kib', (words[9].to_i / 1024.0).round(1))
	event.tag('image') if path =~ /[.](png|jpe?g)$/`

// ruby times snippets against mutate, and a real Ruby, on one worker.
func (b *bench) ruby() error {
	mutate, err1 := b.custom("mutate", `mutate { copy => { "message" => "copy" } } mutate { uppercase => ["copy"] }`, b.input, "-w", "1")
	short, err2 := b.custom("short snippet", `ruby { code => "event.set('copy', event.get('message').upcase)" }`, b.input, "-w", "1")
	child, err3 := b.custom("real Ruby", `ruby { init => "require 'digest'; object_id" code => "event.set('sum', Digest::SHA1.hexdigest(event.get('message')))" }`, b.input, "-w", "1")
	longer, err4 := b.custom("longer snippet", `ruby { code => "`+longerSnippet+`" }`, b.input, "-w", "1")
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	child, err := b.shortened(child, max(b.lines/5, 1))
	if err != nil {
		return err
	}
	mutate.proof, short.proof, longer.proof, child.proof = `"copy"`, `"copy"`, `"depth"`, `"sum"`
	_, err = b.table("Ruby, one worker", b.timed("mutate", mutate), b.timed("The same as a short snippet", short),
		b.timed("Blocks, a hash and a regex", longer), b.timed("A SHA-1 on real Ruby", child))
	return err
}

// estate times a config of 2,000 plugins, of which the events reach only those of parse.
func (b *bench) estate() error {
	const parse = `grok { match => { "message" => "%{COMBINEDAPACHELOG}" } }
		mutate { convert => { "response" => "integer" "bytes" => "integer" } } date { match => ["timestamp", "dd/MMM/yyyy:HH:mm:ss Z"] }`
	var text strings.Builder
	for source := range 50 {
		fmt.Fprintf(&text, "if [type] == \"source%d\" {\n", source)
		for kind := range 10 {
			fmt.Fprintf(&text, estateBranch, source*10+kind)
		}
		text.WriteString("}\n")
	}
	large, err := b.custom("2,000 plugins", text.String()+parse, b.input)
	if err != nil {
		return err
	}
	oneLine, err := b.shortened(large, 1)
	if err != nil {
		return err
	}
	results, err := b.compare(b.timed("parse alone", b.job("parse")), b.timed("parse behind 2,000 plugins", large), b.timed("one line", oneLine))
	if err != nil {
		return err
	}
	printTable("A large estate", results[:2])
	fmt.Printf("Its %d lines start, run one event and exit in %s.\n", strings.Count(text.String(), "\n"), results[2].wall.Round(time.Millisecond))
	return nil
}

// estateBranch has four plugins in thirty lines.
const estateBranch = `  if [kind] == "kind%[1]d" and [message] =~ /^app%[1]d / {
    grok {
      match => {
        "message" => "^app%[1]d %%{TIMESTAMP_ISO8601:time} %%{IPORHOST:peer%[1]d} %%{LOGLEVEL:level} %%{GREEDYDATA:text}"
      }
      tag_on_failure => ["no_app%[1]d"]
    }
    date {
      match => ["time", "ISO8601", "yyyy-MM-dd HH:mm:ss.SSS"]
      timezone => "Europe/Paris"
      remove_field => ["time"]
    }
    mutate {
      rename => {
        "peer%[1]d" => "[source][address]"
      }
      lowercase => ["level"]
      gsub => ["text", "token%[1]d=\S+", "token=hidden"]
      add_field => {
        "[event][dataset]" => "app%[1]d"
      }
    }
    dissect {
      mapping => {
        "text" => "%%{action} %%{object} %%{rest%[1]d}"
      }
      add_tag => ["app%[1]d"]
    }
  }

`
