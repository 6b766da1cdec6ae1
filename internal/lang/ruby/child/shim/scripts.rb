# frozen_string_literal: true

# Each kind of script answers call(event, argument, emitted) with a value for Sluice, or raises.

module LogStash
  module Filters
    # What `self` is in inline code. Class variables and constants belong to the subclass, so
    # all the filters of one kind share them.
    class Base
      attr_reader :logger, :id

      def initialize(spec, logger)
        @id = spec['name']
        @logger = logger
      end

      def inspect = "<#{self.class} #{@id}>"
    end

    # The inline code of a ruby filter.
    class Ruby < Base
      def sluice_scope = binding

      def sluice_load(spec)
        scope = sluice_scope
        scope.eval(spec['init'], '(ruby filter init)', 1)
        scope.eval("define_singleton_method(:filter_method) do |event, &new_event_block|\n#{spec['code']}\nend", '(ruby filter code)', 0)
        self
      end

      def sluice_call(event, _argument, emitted)
        filter_method(event) { |made| emitted << made }
        nil
      end
    end

    # The code and timeout_code of an aggregate filter. Sluice tracks the tasks, and names the
    # map of each by a number.
    class Aggregate < Base
      Meta = Struct.new(:map, :task_id, :creation_timestamp, :lastevent_timestamp, :timeout, :inactivity_timeout)
      TASKS = {}
      private_constant :Meta, :TASKS

      def sluice_scope = binding

      def sluice_load(spec)
        @sluice_code = sluice_scope.eval("lambda do |event, map, map_meta, &new_event_block|\n#{spec['code']}\nend", '(aggregate filter code)', 0)
        @sluice_expiry = sluice_scope.eval("lambda do |event|\n#{spec['init']}\nend", '(aggregate filter timeout code)', 0)
        self
      end

      def sluice_call(event, (verb, number, *rest), emitted) = send("sluice_#{verb}", event, number, emitted, *rest)

      private

      def sluice_run(event, number, emitted, last, task_id = nil, created = nil, seen = nil, *timeouts)
        meta = TASKS[number] ||= Meta.new({})
        TASKS.delete(number) if last
        if task_id
          meta.task_id, meta.creation_timestamp, meta.lastevent_timestamp = task_id, created.time, seen.time
          meta.timeout, meta.inactivity_timeout = timeouts
        end
        @sluice_code.call(event, meta.map, meta) { |made| emitted << made }
        [meta.timeout && Float(meta.timeout), meta.inactivity_timeout && Float(meta.inactivity_timeout)] if task_id
      end

      def sluice_drop(_event, number, _emitted) = TASKS.delete(number) && nil

      def sluice_push(_event, number, emitted, field, task_id, tags)
        meta = TASKS.delete(number) or return
        emitted << (event = Event.new(meta.map))
        event.set(field, task_id) unless field.empty?
        event.set('tags', Array(event.get('tags')) + tags.map { |tag| event.sprintf(tag) }) unless tags.empty?
        @sluice_expiry.call(event)
        nil
      end

      # Returns the map as an event would hold it and as Marshal does, or nil where that fails.
      def sluice_save(_event, number, _emitted)
        map = TASKS.fetch(number).map
        [(Sluice::Fields.store(map) rescue nil), (Marshal.dump(map) rescue nil)]
      end

      def sluice_restore(_event, number, _emitted, map, marshalled)
        TASKS[number] = Meta.new(marshalled ? Marshal.load(marshalled) : map)
        nil
      end
    end
  end
end

module Sluice
  # What `self` is in a script file.
  class Context
    attr_reader :logger

    def initialize(logger, tests)
      @logger = logger
      define_singleton_method(:test) { |name, &body| tests << [name, body] }
    end

    def register(_params) = nil
    def inspect = '<ruby filter script>'
    def sluice_read = instance_eval(*yield)
  end

  # One `test` block of a script file.
  class ScriptTest
    def initialize(context)
      @context = context
      @expectations = []
    end

    def parameters = block_given? ? @context.register(@parameters = yield) : @parameters || {}
    def in_event = block_given? ? @events = [yield].flatten(1).map { |data| LogStash::Event.new(data) } : @events
    alias in_events in_event
    def expect(name, &check) = @expectations << [name, check]

    def sluice_run(name)
      raise "the test '#{name}' has no in_event" unless @events

      results = @events.flat_map { |event| ScriptFile.check(@context.filter(event)) }
      @expectations.each do |wish, check|
        check.call(results) or raise RuntimeError, "the test '#{name}' failed: #{wish}", [check.source_location.join(':')]
      end
    end
  end

  # The script file of a ruby filter.
  class ScriptFile
    def self.check(results)
      return results if results.is_a?(Array) && results.all?(LogStash::Event)

      raise "the script's filter method must return an array of events, not #{results.inspect[0, 100]}"
    end

    def initialize(spec, logger)
      @spec = spec
      @logger = logger
    end

    def sluice_load(spec)
      @context = read(tests = [])
      raise 'the script does not define a filter method' unless @context.respond_to?(:filter)

      tests.each { |name, body| ScriptTest.new(read([])).tap { |t| t.instance_eval(&body) }.sluice_run(name) } if spec['test']
      @context.register(spec['params'])
      self
    end

    def sluice_call(event, _argument, emitted)
      results = ScriptFile.check(@context.filter(event))
      results.each { |result| emitted << result unless result.equal?(event) }
      event.cancel unless results.include?(event)
      nil
    end

    private

    def read(tests) = Context.new(@logger, tests).tap { |context| context.sluice_read { [@spec['code'], @spec['path'], 1] } }
  end
end
