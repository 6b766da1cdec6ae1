# frozen_string_literal: true

module Sluice
  # Field references, and the conversions between Ruby's values and an event's.
  module Fields
    MAX_DEPTH = 256
    MAX_GAP = 65_536
    REFERENCE = /\A(?<group>\[(?:[^\[\]]+|\g<group>+)\])+\z/
    ENCODINGS = [Encoding::UTF_8, Encoding::US_ASCII, Encoding::BINARY].freeze
    PARSED = {}

    module_function

    def keys(reference)
      raise TypeError, "wrong argument type #{reference.class} (expected String)" unless reference.is_a?(String)

      PARSED.clear if PARSED.size > 10_000
      return PARSED[reference] = [-reference] unless reference.match?(/[\[\]]/)

      keys = reference.scan(/[^\[\]]+/).map(&:-@)
      raise "Invalid FieldReference: `#{reference}`" if keys.size > MAX_DEPTH || !REFERENCE.match?(reference)

      PARSED[reference] = keys
    end

    # Returns a value as an event holds it. As in Logstash, strings are shared and containers copied.
    def store(value, depth = 0)
      raise ArgumentError, "a value is nested more than #{MAX_DEPTH} levels deep" if depth > MAX_DEPTH

      case value
      when String
        value = String.new(value) unless value.instance_of?(String)
        ENCODINGS.include?(value.encoding) ? value : value.encode('UTF-8', invalid: :replace, undef: :replace)
      when Integer, Float, nil, true, false, Symbol, BigDecimal, LogStash::Timestamp then value
      when Array then value.map { |item| store(item, depth + 1) }
      when Hash then value.to_h { |key, item| [store(key.to_s), store(item, depth + 1)] }
      when Time then LogStash::Timestamp.new(value)
      else raise TypeError, "an event cannot hold a #{value.class}"
      end
    end

    def copy(value)
      case value
      when Hash then value.transform_values { |item| item.is_a?(Enumerable) ? copy(item) : item }
      when Array then value.map { |item| copy(item) }
      else value
      end
    end

    # Returns the place in an array that a key names, or nil.
    def index(array, key)
      return unless key.match?(/\A[-+]?\d+\z/) && (i = key.to_i).bit_length < 32

      i.negative? ? i + array.size : i
    end

    def key?(parent, key)
      parent.is_a?(Hash) ? parent.key?(key) : parent.is_a?(Array) && (i = index(parent, key)) && i >= 0 && i < parent.size
    end

    def child(parent, key)
      return parent[key] if parent.is_a?(Hash)

      parent[index(parent, key)] if key?(parent, key)
    end

    def put(parent, key, value)
      return parent[key] = value if parent.is_a?(Hash)
      raise "Could not set field '#{key}' on an object of type #{parent.class}" unless parent.is_a?(Array)

      i = index(parent, key) or return value
      raise IndexError, "index #{key} is out of range" if i.negative? || i - parent.size > MAX_GAP

      parent[i] = value
    end

    def tags?(value) = value.is_a?(String) || value.is_a?(Array) && value.all? { |tag| tag.is_a?(String) || tag.is_a?(Symbol) }

    def merge(target, extra)
      extra.each do |key, value|
        old = target[key]
        target[key] = if old.nil? then copy(value)
                      elsif old.is_a?(Hash) && value.is_a?(Hash) then merge(old, value)
                      elsif old == value then old
                      else [old].flatten(1) | [copy(value)].flatten(1)
                      end
      end
      target
    end
  end
end

module LogStash
  # Logstash's Event API. The fields are in @data, with the metadata under the key "@metadata".
  # @touched lists the top-level keys that may have changed, so that only those travel back.
  # Reading a string counts, since it can be changed in place, unless @keeps_strings rules that out.
  class Event
    METADATA = '@metadata'
    TIMESTAMP = '@timestamp'
    VERSION = '@version'
    VERSION_ONE = '1'
    TAGS = 'tags'
    TIMESTAMP_FAILURE_TAG = '_timestampparsefailure'
    TIMESTAMP_FAILURE_FIELD = '_@timestamp'
    Fields = Sluice::Fields
    private_constant :Fields

    def self.from_json(text)
      parsed = Json.load(text)
      (parsed.is_a?(Array) ? parsed : [parsed].compact).map do |data|
        raise Json::ParserError, 'only JSON objects can become events' unless data.is_a?(Hash)

        block_given? ? yield(data) : new(data)
      end
    end

    def initialize(data = nil)
      raise TypeError, "wrong argument type #{data.class} (expected Hash)" unless data.nil? || data.is_a?(Hash)

      before = @data&.keys
      @data = data ? Fields.store(data) : {}
      @data[VERSION] = +VERSION_ONE unless @data.key?(VERSION)
      @data.delete(METADATA) unless @data[METADATA].is_a?(Hash)
      @data.update('_tags' => [@data[TAGS]], TAGS => [+'_tagsparsefailure']) if @data.key?(TAGS) && !Fields.tags?(@data[TAGS])
      settle_timestamp(@data[TIMESTAMP])
      touch_all(before) if before
    end
    public :initialize

    def get(reference)
      keys = Fields::PARSED[reference] || Fields.keys(reference)
      value = @data[keys[0]]
      if keys.size > 1
        1.upto(keys.size - 1) { |i| value = Fields.child(value, keys[i]) }
      elsif value.nil? && keys[0] == METADATA
        return {}
      end
      return value unless value.is_a?(String) || value.is_a?(Enumerable)

      touch(keys[0]) unless @keeps_strings
      Fields.copy(value)
    end

    def set(reference, value)
      keys = Fields::PARSED[reference] || Fields.keys(reference)
      top = keys[0]
      stored = Fields.store(value)
      raise 'tags must be a string or an array of strings' if top == TAGS && (keys.size > 1 || !Fields.tags?(stored))

      touch(top)
      if keys.size > 1
        parent = @data
        0.upto(keys.size - 2) do |i|
          parent = Fields.key?(parent, keys[i]) ? Fields.child(parent, keys[i]) : Fields.put(parent, keys[i], {})
        end
        Fields.put(parent, keys[-1], stored)
      else
        wanted = top == TIMESTAMP ? Timestamp : top == METADATA ? Hash : Object
        raise TypeError, "wrong argument type #{value.class} (expected #{wanted})" unless value.is_a?(wanted)

        @data[top] = stored
      end
      value
    end

    def include?(reference)
      keys = Fields.keys(reference)
      keys == [METADATA] || Fields.key?(parent_of(keys), keys[-1]) || false
    end

    def remove(reference)
      keys = Fields::PARSED[reference] || Fields.keys(reference)
      parent = parent_of(keys)
      return keys == [METADATA] ? {} : nil unless Fields.key?(parent, keys[-1])

      touch(keys[0])
      parent.is_a?(Hash) ? parent.delete(keys[-1]) : parent.delete_at(Fields.index(parent, keys[-1]))
    end

    def tag(name)
      raise TypeError, "wrong argument type #{name.class} (expected String)" unless name.is_a?(String)

      tags = Array(@data[TAGS])
      set(TAGS, tags + [name.dup]) unless tags.include?(name)
      nil
    end

    def cancel = @cancelled = true
    def uncancel = @cancelled = false
    def cancelled? = @cancelled || false
    def timestamp = @data[TIMESTAMP]
    def to_json(*) = Json.dump(@data.except(METADATA))
    def to_s = [timestamp, sprintf('%{host} %{message}')].compact.join(' ')

    # Ruby puts this into error messages, which reach the log: it shows no field.
    def inspect = '#<LogStash::Event>'

    def timestamp=(value)
      set(TIMESTAMP, value)
    end

    def to_hash
      touch_all unless @keeps_strings
      Fields.copy(@data.key?(METADATA) ? @data.except(METADATA) : @data)
    end

    def to_hash_with_metadata
      metadata = get(METADATA)
      metadata.empty? ? to_hash : to_hash.update(METADATA => metadata)
    end

    def clone = Event.allocate.adopt(Marshal.load(Marshal.dump(@data)))
    alias dup clone

    def overwrite(other)
      before = @data.keys
      @data = other.to_hash.update(@data.slice(METADATA))
      @cancelled = other.cancelled?
      touch_all(before)
      self
    end

    def append(other)
      Fields.merge(@data, other.to_hash.except(TIMESTAMP))
      touch_all
      self
    end

    def sprintf(template)
      template = template.to_s
      template.gsub(/%\{([^}]*)\}/) do |written|
        reference = Regexp.last_match(1)
        value = reference.match?(/\A(?:[+{]|\z)/) ? :time : get(reference)
        next value || written if value.nil? || value.is_a?(String) || value.is_a?(Integer)

        return Sluice.ask('sprintf', template, @data) || raise("Invalid template: #{template}")
      end
    end

    def sluice_keep_strings = @keeps_strings = true

    # Returns the fields, for the wire.
    def sluice_data = @data

    # Returns the top-level fields that may have changed, and the keys of those that are gone.
    def sluice_changes
      return [nil, nil] unless @touched

      changed = @data.slice(*@touched.keys)
      [changed, (@touched.keys - changed.keys if changed.size < @touched.size)]
    end

    protected

    def adopt(data)
      @data = data
      self
    end

    private

    def touch(key) = (@touched ||= {})[key] = true
    def touch_all(more = []) = (more + @data.keys).each { |key| touch(key) }
    def parent_of(keys) = (0...keys.size - 1).inject(@data) { |parent, i| Fields.child(parent, keys[i]) }

    def settle_timestamp(given)
      stamp = begin
        given.nil? ? Timestamp.now : Timestamp.coerce(given)
      rescue TimestampParserError
        nil
      end
      @data[TIMESTAMP] = stamp || Timestamp.now
      return if stamp

      tag(TIMESTAMP_FAILURE_TAG)
      @data[TIMESTAMP_FAILURE_FIELD] = given
    end
  end
end
