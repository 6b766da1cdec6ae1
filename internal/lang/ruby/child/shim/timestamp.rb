# frozen_string_literal: true

module LogStash
  class Error < StandardError; end
  class ConfigurationError < Error; end
  class TimestampParserError < StandardError; end

  # An instant, held as nanoseconds since 1970.
  class Timestamp
    include Comparable

    BILLION = 1_000_000_000
    COMMON = /\A(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3]):([0-5]\d):([0-5]\d)(?:\.(\d{1,9}))?Z\z/
    private_constant :BILLION, :COMMON

    def self.now = new
    def self.at(*args) = new(Time.at(*args))

    def self.coerce(value)
      case value
      when Timestamp then value
      when Time, String then new(value)
      end
    end

    def self.parse_iso8601(text)
      raise TypeError, "wrong argument type #{text.class} (expected String)" unless text.is_a?(String)

      new(text)
    end

    def initialize(time = nil)
      @nanos = case time
               when nil then Process.clock_gettime(Process::CLOCK_REALTIME, :microsecond) * 1000
               when Time then time.to_i * BILLION + time.nsec
               when String then parse(time)
               else raise TypeError, "wrong argument type #{time.class} (expected Time)"
               end
      raise RangeError, 'the time is out of range' if to_i.bit_length > 54
    end

    # It is in the local zone. Where that is UTC, it is written with a Z.
    def time = Time.at(to_i, nsec, :nsec).then { |local| local.zone == 'UTC' ? local.utc : local }
    def to_i = @nanos / BILLION
    def to_f = to_i + nsec / 1e9
    def nsec = @nanos % BILLION
    def usec = nsec / 1000
    def year = time.utc.year
    def utc = self
    def hash = @nanos.hash
    def to_json(*) = "\"#{self}\""
    def +(other) = time + other
    def -(other) = time - (other.is_a?(Timestamp) ? other.time : other)
    def <=>(other) = (@nanos <=> other.nanos if other.is_a?(Timestamp))
    def ==(other) = other.is_a?(Timestamp) && @nanos == other.nanos

    def to_s
      t = time.utc
      digits = (nsec % 1_000_000).zero? ? 3 : (nsec % 1000).zero? ? 6 : 9
      t.strftime("#{'+' if t.year > 9999}%Y-%m-%dT%H:%M:%S.%#{digits}NZ")
    end

    alias eql? ==
    alias gmtime utc
    alias inspect to_s
    alias to_iso8601 to_s
    alias tv_nsec nsec
    alias tv_usec usec

    protected

    attr_reader :nanos

    private

    def parse(text)
      if (m = COMMON.match(text))
        return Time.utc(*m.captures.first(6).map(&:to_i)).to_i * BILLION + m[7].to_s.ljust(9, '0').to_i
      end

      Sluice.ask('time', text)&.nanos or raise TimestampParserError, "invalid timestamp string format #{text}"
    end
  end
end
