# Runs pieces of code on JRuby, behind the Event API that the child process has. It reads one JSON
# array of pieces, and writes one of their results. The argument is the folder of the child's shim.
%w[base64 bigdecimal bigdecimal/util cgi csv date digest erb ipaddr json openssl resolv securerandom set socket time uri yaml zlib].each { |name| require name }

module Sluice
  def self.ask(_verb, text) = (LogStash::Timestamp.new(Time.iso8601(text)) rescue nil)
end
%w[timestamp library event].each { |name| load File.join(ARGV[0], "#{name}.rb") }

request = JSON.parse($stdin.read)
results = request['codes'].map do |code|
  event = LogStash::Event.new(LogStash::Json.load(request['event']))
  Object.new.instance_eval("lambda { |event|\n#{code}\n}").call(event)
  event.get('out')
rescue Exception => e
  "failed: #{e.class}: #{e.message}"
end
puts JSON.generate(results)
