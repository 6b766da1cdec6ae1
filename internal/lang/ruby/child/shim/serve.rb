# frozen_string_literal: true

# The child's side of the protocol that process.go describes.
module Sluice
  INPUT = $stdin.dup.binmode
  OUTPUT = $stdout.dup.binmode
  LOCK = Mutex.new
  KINDS = { 'inline' => LogStash::Filters::Ruby, 'aggregate' => LogStash::Filters::Aggregate, 'file' => ScriptFile }.freeze
  private_constant :INPUT, :OUTPUT, :LOCK, :KINDS

  @scripts = {}
  @keeps_strings = {}
  @results = []

  class << self
    def tell(*message) = LOCK.synchronize { write(message) }

    def ask(*question)
      raise ThreadError, 'this part of the Event API works only on the thread that runs the filter' unless Thread.current == Thread.main

      tell(*question)
      read
    end

    def serve
      $stdin.reopen(File::NULL)
      $stdout.reopen($stderr)
      $stdout.sync = OUTPUT.sync = true
      %w[INT TERM HUP].each { |signal| trap(signal) {} if Signal.list.key?(signal) } # Sluice drains, and then closes the pipe
      watch(Process.ppid)
      while (request = read)
        request[0] == 'load' ? load_script(request[1]) : run(request[1], request[2])
      end
    end

    private

    def read = (size = INPUT.read(4)) && Marshal.load(INPUT.read(size.unpack1('N')))

    def write(message)
      data = Marshal.dump(message)
      OUTPUT.write([data.bytesize].pack('N') << data)
    end

    # Once a batch is slow, every result is sent at once, so that a hang is laid on the right event.
    def watch(parent)
      Thread.new do
        loop do
          seen = @batch
          sleep 0.1
          exit!(1) if Process.ppid != parent
          LOCK.synchronize { flush(@careful = true) if seen && seen.equal?(@batch) && !@careful }
        end
      end
    end

    def flush(careful)
      write(['results', @results, careful])
      @results = []
    end

    def load_script(spec)
      @keeps_strings[spec['number']] = spec['keeps_strings']
      logger = ScriptLogger.new(spec['number'], spec['level'])
      @scripts[spec['number']] = KINDS.fetch(spec['kind']).new(spec, logger).sluice_load(spec)
      tell('results', [[nil]], true)
    rescue Exception => e
      tell('results', [[describe(e)]], true)
    end

    def run(careful, jobs)
      @careful = careful
      @batch = Object.new
      jobs.each do |number, event, argument|
        event&.sluice_keep_strings if @keeps_strings[number]
        result = perform(@scripts[number], event, argument)
        LOCK.synchronize do
          @results << result
          flush(true) if @careful
        end
      end
      LOCK.synchronize do
        @batch = nil
        flush(false) unless @results.empty?
        write(['done'])
      end
    end

    def perform(script, event, argument)
      emitted = []
      begin
        value = script.sluice_call(event, argument, emitted)
      rescue Exception => e
        error = describe(e)
      end
      unless emitted.all?(LogStash::Event)
        error ||= describe(TypeError.new('new_event_block takes only events'))
        emitted.select!(&LogStash::Event.method(:===))
      end
      made = emitted.reject(&:cancelled?).map(&:sluice_data) unless emitted.empty?
      event ? [error, value, made, event.cancelled?, *event.sluice_changes] : [error, value, made]
    end

    def describe(error)
      place = error.backtrace&.find { |line| !line.start_with?('(sluice', '-e:', '<internal:', *$LOAD_PATH.map(&:to_s)) }
      [error.class.to_s, error.message.to_s.dup.force_encoding('UTF-8').scrub, place.to_s[/\A.*?:\d+/].to_s]
    end
  end
end

Sluice.serve
