package s3

import (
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
	KeyFormat        string         `opt:"key_format,advanced" help:"In place of prefix and Logstash's names, the whole key as in Fluent Bit: with $TAG, $TAG[0], $UUID, and strftime's fields for the time of the object's first event in UTC."`
	TagDelimiters    string         `opt:"key_tag_delimiters,advanced" default:"." help:"The characters that cut a tag into $TAG[0], $TAG[1] and so on."`
	StaticKey        bool           `opt:"static_key,advanced" help:"Add no random suffix to a key_format that lacks $UUID. An object may then replace another."`
	ContentType      string         `opt:"content_type,advanced" help:"The Content-Type of each object."`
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
	CannedACL        string         `opt:"canned_acl" default:"private" enum:"none,private,public-read,public-read-write,authenticated-read,aws-exec-read,bucket-owner-read,bucket-owner-full-control,log-delivery-write" help:"The access control list of each object; none sends none."`
	StorageClass     string         `opt:"storage_class" default:"STANDARD" enum:"STANDARD,REDUCED_REDUNDANCY,STANDARD_IA,ONEZONE_IA,INTELLIGENT_TIERING,GLACIER,DEEP_ARCHIVE,OUTPOSTS,GLACIER_IR,SNOW" help:"The storage class of each object."`
	Encrypt          bool           `opt:"server_side_encryption" default:"false" help:"Ask the server to encrypt each object."`
	EncryptAlgorithm string         `opt:"server_side_encryption_algorithm" default:"AES256" enum:"AES256,aws:kms" help:"How it does that."`
	KMSKey           string         `opt:"ssekms_key_id" help:"The key for aws:kms."`

	SignatureVersion string `opt:"signature_version,advanced" enum:"v4" help:"How requests are signed."`
	aws.Connection

	TemporaryDirectory struct{} `opt:"temporary_directory" ignored:"the spool is under path.data"`
	UploadQueueSize    struct{} `opt:"upload_queue_size" ignored:"spool_max_bytes bounds what waits"`
	MultipartThreshold struct{} `opt:"upload_multipart_threshold" ignored:"each object is uploaded in one request"`
	RetryCount         struct{} `opt:"retry_count" ignored:"an object stays in the spool until it is uploaded"`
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
