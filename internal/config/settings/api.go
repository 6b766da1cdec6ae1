package settings

// API holds the settings of the monitoring API.
type API struct {
	Enabled bool   `opt:"api.enabled" alias:"http.enabled" default:"true" help:"Serve the monitoring API."`
	Host    string `opt:"api.http.host" alias:"http.host" default:"127.0.0.1" help:"The address that the API listens on."`
	Port    string `opt:"api.http.port" alias:"http.port" default:"9600-9700" help:"The API's port, or a range of which it takes the first free one."`
}
