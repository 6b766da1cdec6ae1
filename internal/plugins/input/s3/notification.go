package s3

import (
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/sluice/sluice/internal/net/aws"
)

// announced is an object that a notification says is new.
type announced struct {
	bucket, key, version string
	// otherKey is tried if there is no object under key. Senders of EventBridge's form differ in
	// whether they encode keys.
	otherKey string
}

// notification has the fields of every form that is understood.
type notification struct {
	// From S3 itself.
	Records []struct {
		EventName string `json:"eventName"`
		S3        *place `json:"s3"`
	}
	Event string

	// From SNS, round any of the others.
	Type, Message string

	// From EventBridge.
	Source     string `json:"source"`
	DetailType string `json:"detail-type"`
	Detail     place  `json:"detail"`

	// From CloudTrail.
	TrailBucket string   `json:"s3Bucket"`
	TrailKeys   []string `json:"s3ObjectKey"`
}

type place struct {
	Bucket struct{ Name string }
	Object struct {
		Key           string
		Version       string `json:"versionId"`
		BridgeVersion string `json:"version-id"`
	}
}

var errNoNotification = errors.New("the message is not a notification of S3")

// parseNotification returns the new objects that a message announces. Tests of the set-up, and news
// of anything but a new object, announce none.
func parseNotification(body string) (objects []announced, err error) {
	if body == "CloudTrail validation message." {
		return nil, nil
	}
	var n notification
	if json.Unmarshal([]byte(body), &n) != nil {
		return nil, errNoNotification
	}
	switch {
	case n.Type == "Notification":
		return parseNotification(n.Message)
	case n.Event == "s3:TestEvent":
	case n.Source == "aws.s3" && n.DetailType == "Object Created":
		o := n.Detail.Object
		objects = append(objects, announced{n.Detail.Bucket.Name, o.Key, o.BridgeVersion, decodeKey(o.Key)})
	case n.Source == "aws.s3" && strings.HasPrefix(n.DetailType, "Object "):
	case len(n.TrailKeys) > 0:
		for _, key := range n.TrailKeys {
			objects = append(objects, announced{bucket: n.TrailBucket, key: key})
		}
	case len(n.Records) == 0:
		return nil, errNoNotification
	}
	for _, r := range n.Records {
		if r.S3 == nil {
			return nil, errNoNotification
		}
		if strings.HasPrefix(strings.TrimPrefix(r.EventName, "s3:"), "ObjectCreated:") {
			objects = append(objects, announced{bucket: r.S3.Bucket.Name, key: decodeKey(r.S3.Object.Key), version: r.S3.Object.Version})
		}
	}
	for _, o := range objects {
		if o.key == "" || !aws.IsBucket(o.bucket) {
			return nil, errNoNotification
		}
	}
	return objects, nil
}

// decodeKey undoes the encoding of a form's field. A key that cannot be encoded is returned as it is.
func decodeKey(key string) string {
	decoded, err := url.QueryUnescape(key)
	if err != nil {
		return key
	}
	return decoded
}
