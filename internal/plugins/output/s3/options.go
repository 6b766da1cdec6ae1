package s3

import (
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Bucket           string         `opt:"bucket,required" help:"The bucket."`
	Prefix           event.Template `opt:"prefix" help:"The folder of each object. Every distinct value gathers an object of its own."`
	Codec            plugin.Codec   `opt:"codec" default:"line" help:"How each event is written."`
	Encoding         string         `opt:"encoding" default:"none" enum:"none,gzip" help:"How objects are compressed."`
	Tags             []string       `opt:"tags" help:"Words to put in each object's name."`
	RotationStrategy string         `opt:"rotation_strategy" default:"size_and_time" enum:"size_and_time,size,time" help:"Which of size_file and time_file ends an object."`
	SizeFile         plugin.Size    `opt:"size_file" default:"5mb" help:"The size, after compression, at which an object is uploaded."`
	TimeFile         float64        `opt:"time_file" default:"15" min:"0" max:"5256000" help:"The age in minutes at which an object is uploaded."`
	SpoolMaxBytes    plugin.Size    `opt:"spool_max_bytes" default:"1gb" min:"1" help:"How much may wait on disk. When it is full, all of it is uploaded early and further events wait."`
	Restore          bool           `opt:"restore" default:"true" help:"Upload what an earlier run left in the spool. Otherwise it stays there."`
	Validate         bool           `opt:"validate_credentials_on_root_bucket" default:"true" help:"Write and delete a test object at the top of the bucket, and take no events until the write works."`
	UploadWorkers    int            `opt:"upload_workers_count,advanced" default:"2" min:"1" max:"256" help:"How many objects are uploaded at once."`
	RetryDelay       time.Duration  `opt:"retry_delay,advanced" default:"1" min:"0" help:"The wait after a failed upload. It doubles up to 30 s."`
	CannedACL        string         `opt:"canned_acl" default:"private" enum:"private,public-read,public-read-write,authenticated-read,aws-exec-read,bucket-owner-read,bucket-owner-full-control,log-delivery-write" help:"The access control list of each object."`
	StorageClass     string         `opt:"storage_class" default:"STANDARD" enum:"STANDARD,REDUCED_REDUNDANCY,STANDARD_IA,ONEZONE_IA,INTELLIGENT_TIERING,GLACIER,DEEP_ARCHIVE,OUTPOSTS,GLACIER_IR,SNOW" help:"The storage class of each object."`
	Encrypt          bool           `opt:"server_side_encryption" default:"false" help:"Ask the server to encrypt each object."`
	EncryptAlgorithm string         `opt:"server_side_encryption_algorithm" default:"AES256" enum:"AES256,aws:kms" help:"How it does that."`
	KMSKey           string         `opt:"ssekms_key_id" help:"The key for aws:kms."`

	Region             string                     `opt:"region" default:"us-east-1" help:"The bucket's region."`
	Endpoint           string                     `opt:"endpoint" help:"The URL of a server other than Amazon's."`
	ProxyURI           plugin.Secret              `opt:"proxy_uri" help:"The URL of an HTTP proxy."`
	AdditionalSettings plugin.Map[string, string] `opt:"additional_settings" help:"Any of force_path_style, use_dualstack_endpoint, use_accelerate_endpoint, use_fips_endpoint, request_checksum_calculation, ssl_verify_peer, ssl_ca_bundle and profile."`
	SignatureVersion   string                     `opt:"signature_version,advanced" enum:"v4" help:"How requests are signed."`
	aws.Identity

	TemporaryDirectory struct{} `opt:"temporary_directory" ignored:"the spool is under path.data"`
	UploadQueueSize    struct{} `opt:"upload_queue_size" ignored:"spool_max_bytes bounds what waits"`
	MultipartThreshold struct{} `opt:"upload_multipart_threshold" ignored:"each object is uploaded in one request"`
	RetryCount         struct{} `opt:"retry_count" ignored:"an object stays in the spool until it is uploaded"`
	UseAWSBundledCA    struct{} `opt:"use_aws_bundled_ca" ignored:"the system's authorities are used, or ssl_ca_bundle in additional_settings"`
}

// maxObject keeps an object, with the batch that ends it, within the 5 GiB of one request.
const maxObject = 2 << 30

// limits returns when objects end, and reports a strategy that lacks its number.
func (o Options) limits(env *plugin.Env) limits {
	l := limits{spool: int64(o.SpoolMaxBytes), size: maxObject}
	if strings.Contains(o.RotationStrategy, "size") {
		if l.size = min(int64(o.SizeFile), maxObject); l.size <= 0 {
			env.Errorf(plugin.CodeInvalidOption, env.At("size_file"), "size_file has to be above 0").Hintf("or set rotation_strategy to time")
		}
	}
	if strings.Contains(o.RotationStrategy, "time") {
		if l.age = time.Duration(o.TimeFile * float64(time.Minute)); l.age <= 0 {
			env.Errorf(plugin.CodeInvalidOption, env.At("time_file"), "time_file has to be above 0").Hintf("or set rotation_strategy to size")
		}
	}
	return l
}

// settings are the additional_settings.
type settings struct {
	pathStyle, dualstack, accelerate, fips, verify bool
	authorities, profile                           string
	// checksum is off for servers that refuse the header X-Amz-Checksum-Sha256.
	checksum bool
}

func (o Options) settings(env *plugin.Env) settings {
	s := settings{verify: true, checksum: !strings.EqualFold(os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION"), "when_required")}
	flags := map[string]*bool{
		"force_path_style": &s.pathStyle, "use_dualstack_endpoint": &s.dualstack, "use_accelerate_endpoint": &s.accelerate,
		"use_fips_endpoint": &s.fips, "ssl_verify_peer": &s.verify,
	}
	for _, setting := range o.AdditionalSettings {
		at := env.Within("additional_settings", setting.Key)
		switch setting.Key {
		case "ssl_ca_bundle":
			s.authorities = setting.Value
		case "profile":
			s.profile = setting.Value
		case "request_checksum_calculation":
			mode := strings.ToLower(setting.Value)
			if mode != "when_supported" && mode != "when_required" {
				env.Errorf(plugin.CodeInvalidOption, at, "request_checksum_calculation takes when_supported or when_required")
			}
			s.checksum = mode == "when_supported"
		case "follow_redirects", "retry_limit", "retry_mode", "max_attempts", "http_open_timeout", "http_read_timeout", "http_idle_timeout",
			"http_continue_timeout", "http_wire_trace", "compute_checksums", "response_checksum_validation":
			env.Warnf(plugin.CodeIgnored, at, "%s is ignored: it tunes Amazon's Ruby client", setting.Key)
		default:
			if flag := flags[setting.Key]; flag == nil {
				env.Errorf(plugin.CodeUnsupported, at, "the setting %s is not supported", setting.Key)
			} else if *flag = setting.Value == "true"; !*flag && setting.Value != "false" {
				env.Errorf(plugin.CodeInvalidOption, at, "%s takes true or false", setting.Key)
			}
		}
	}
	return s
}
