package s3

import (
	"strings"
	"time"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/wire/sqsreader"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Bucket     string       `opt:"bucket" help:"The bucket to list. With queue it is optional, and limits which notifications count."`
	Prefix     string       `opt:"prefix" help:"Read only the objects whose key starts with this text."`
	Exclude    *string      `opt:"exclude_pattern" help:"Leave out the objects whose key matches this regular expression."`
	Codec      plugin.Codec `opt:"codec,stream" default:"plain" help:"How the lines of an object become events."`
	Gzip       string       `opt:"gzip_pattern,advanced" default:"\\.gz(ip)?$" help:"Unpack the objects whose key matches this regular expression, besides those whose Content-Encoding is gzip."`
	Properties bool         `opt:"include_object_properties" default:"false" help:"Add last_modified, content_length, etag, content_type, metadata and the like to [@metadata][s3]."`
	Threads    int          `opt:"threads" default:"1" min:"1" max:"256" help:"How many objects are read at once."`

	Interval time.Duration `opt:"interval" default:"60" min:"0" help:"The wait between two listings."`
	Watch    bool          `opt:"watch_for_new_files" default:"true" help:"With false, the input ends once it has read what one listing shows."`
	Sincedb  string        `opt:"sincedb_path" help:"The file that says which objects have been read. By default it is under path.data."`

	Queue       string `opt:"queue" help:"The name or the URL of an SQS queue that announces new objects. With it, nothing is listed."`
	SQSEndpoint string `opt:"sqs_endpoint,advanced" help:"The URL of the queue's server, if it is not endpoint."`
	sqsreader.Options

	Delete       bool   `opt:"delete" default:"false" help:"Delete an object once its events are safe and it is backed up."`
	BackupBucket string `opt:"backup_to_bucket" help:"Copy an object to this bucket once its events are safe. The bucket is created if it is missing."`
	BackupPrefix string `opt:"backup_add_prefix" help:"Text to put before the key of that copy."`
	BackupDir    string `opt:"backup_to_dir" help:"Copy an object to this folder once its events are safe."`
	aws.Connection

	TemporaryDirectory struct{} `opt:"temporary_directory" ignored:"objects are read as they arrive"`
	Cutoff             struct{} `opt:"cutoff_second" ignored:"each object is remembered, so a new one need not wait"`
}

func (o Options) check(env *plugin.Env) {
	switch {
	case o.Bucket != "":
		aws.CheckBucket(env, "bucket", o.Bucket)
	case o.Queue == "":
		env.Errorf(plugin.CodeMissingOption, env.At("bucket"), "the s3 input needs the option bucket, or queue")
	}
	if o.BackupBucket != "" {
		aws.CheckBucket(env, "backup_to_bucket", o.BackupBucket)
	}
	mayBeTheSource := o.BackupBucket == o.Bucket || o.Bucket == "" // a queue may name any bucket
	if o.BackupBucket != "" && mayBeTheSource && strings.HasPrefix(o.Prefix, o.BackupPrefix) {
		env.Errorf(plugin.CodeInvalidOption, env.At("backup_to_bucket"), "backups in the same bucket could not be told from new objects").
			Hintf("give them a folder of their own with backup_add_prefix, or name another bucket as the source")
	}
	mode, unused := "without", []string{"queue_owner_aws_account_id", "sqs_endpoint", "polling_frequency", "visibility_timeout"}
	if o.Queue != "" {
		mode, unused = "with", []string{"interval", "sincedb_path"}
	}
	for _, option := range unused {
		if env.IsSet(option) {
			env.Warnf(plugin.CodeIgnored, env.At(option), "%s has no effect %s queue", option, mode)
		}
	}
	if o.Queue != "" && !o.Watch {
		env.Errorf(plugin.CodeInvalidOption, env.At("watch_for_new_files"), "an input with queue never ends, so watch_for_new_files cannot be false")
	}
}

func compile(env *plugin.Env, option, pattern string) *regex.Regexp {
	compiled, err := regex.Compile(pattern, regex.Options{})
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s: %v", option, err)
	}
	return compiled
}

// matches reports whether there is a pattern, and it matches the key within its limit of steps.
func matches(pattern *regex.Regexp, key string) bool {
	if pattern == nil {
		return false
	}
	matched, _ := pattern.MatchString(key)
	return matched
}
