# frozen_string_literal: true

# Logstash has loaded much of the standard library before any script runs, and scripts rely on it.
require 'bigdecimal'
require 'json'
require 'time'
{ Base64: 'base64', CGI: 'cgi', CSV: 'csv', Digest: 'digest', FileUtils: 'fileutils', IPAddr: 'ipaddr', Logger: 'logger',
  Net: 'net/http', OpenSSL: 'openssl', OpenStruct: 'ostruct', Pathname: 'pathname', SecureRandom: 'securerandom', Set: 'set',
  Socket: 'socket', StringIO: 'stringio', Timeout: 'timeout', URI: 'uri', YAML: 'yaml', Zlib: 'zlib',
  ERB: 'erb', Resolv: 'resolv', Tempfile: 'tempfile' }.each do |name, file|
  Object.autoload(name, file) unless Object.const_defined?(name)
end
%w[event timestamp json namespace util util/loggable filters/base].each { |name| $LOADED_FEATURES << "logstash/#{name}.rb" }

module Enumerable
  def to_set(*args, &block) = Set.new(self, *args, &block) unless method_defined?(:to_set)
end

module Sluice
  # Passes a script's messages to Sluice's log.
  class ScriptLogger
    LEVELS = { trace: -8, debug: -4, info: 0, warn: 4, error: 8, fatal: 8 }.freeze

    def initialize(script, threshold)
      @script = script
      @threshold = threshold
    end

    LEVELS.each do |name, level|
      define_method("#{name}?") { level >= @threshold }
      define_method(name) do |message = nil, data = nil|
        Sluice.tell('log', @script, level, message.to_s, data&.inspect) if level >= @threshold
        nil
      end
    end
  end
end

module LogStash
  # The helpers of Logstash's that scripts borrow.
  module Util
    def self.deep_clone(value) = Marshal.load(Marshal.dump(value))
    def self.normalize(value) = value
  end

  # Logstash's own JSON methods, which keep the digits of decimals.
  module Json
    class ParserError < Error; end
    class GeneratorError < Error; end

    Raw = Struct.new(:text) { def to_json(*) = text }
    private_constant :Raw

    def self.load(text, _options = {})
      JSON.parse(text, decimal_class: BigDecimal, max_nesting: 256) unless text.nil? || text.strip.empty?
    rescue JSON::ParserError => e
      raise ParserError, e.message
    end

    def self.dump(value, options = {})
      options[:pretty] ? JSON.pretty_generate(plain(value)) : JSON.generate(plain(value), max_nesting: false)
    rescue JSON::GeneratorError => e
      raise GeneratorError, e.message
    end

    def self.plain(value)
      case value
      when Hash then value.transform_values { |item| plain(item) }
      when Array then value.map { |item| plain(item) }
      when BigDecimal then Raw.new(value.exponent.abs < 40 ? value.to_s('F') : value.to_s)
      else value
      end
    end
    private_class_method :plain
  end
end
