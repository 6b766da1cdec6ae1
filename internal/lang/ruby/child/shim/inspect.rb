# frozen_string_literal: true

# Parses pieces of code without running them, and reports each one's first syntax error, or the
# state that it keeps and the names that it defines and uses.

$VERBOSE = nil
PLAIN_LIBRARIES = %r{\A(base64|bigdecimal|cgi|csv|date|digest|ipaddr|json|logstash|openssl|securerandom|set|socket|time|uri|yaml|zlib)(/|\z)}
FIELD_METHODS = %i[get set remove include?].freeze
FIELDLESS_METHODS = %i[tag cancel uncancel cancelled?].freeze
REFLECTION = %i[binding eval instance_eval class_eval module_eval send __send__].freeze
# Names by which code may change a string in place, itself or through code that we do not see.
CHANGING = /\w!\z|\A(<<|\[\]=|append|clear|concat|force_encoding|insert|prepend|replace|setbyte|\w*send\w*|\w*eval|method|\w*read\w*|StringIO|to_proc)\z/

def visit(node, facts)
  return unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

  name, second = node.children
  facts['changes'] ||= node.type == :OP_ASGN1 || node.children.any? { |child| child.is_a?(Symbol) && CHANGING.match?(child) }
  case node.type
  when :CVAR, :CVASGN then facts['global'] ||= name.to_s
  when :GVAR, :GASGN then facts['global'] ||= name.to_s if name.match?(/\A\$(?!std(out|err)\z)[[:alpha:]]/)
  when :IASGN, :IVAR then facts['own'] ||= name.to_s unless name == :@logger
  when :CDECL, :OP_CDECL, :CLASS, :MODULE then facts['constants'] << (name.is_a?(Symbol) ? name : name.children.last).to_s
  when :DEFN then facts['methods'] << name.to_s
  when :CONST, :COLON3, :VCALL then facts['uses'] << name.to_s
  when :FCALL
    facts['uses'] << name.to_s
    library = second&.children&.first
    plain = library.is_a?(node.class) && library.type == :STR && PLAIN_LIBRARIES.match?(library.children.first)
    if name.match?(/\A(require|load\z|instance_variable|eval\z)/) && !plain
      facts['own'] ||= name.to_s
      facts['changes'] = true
    end
    facts['global'] ||= name.to_s if name == :include
  end
  node.children.each { |child| visit(child, facts) }
end

# Returns the references by which the code reaches its event, or nil if it could reach any field.
def references(node)
  return [] unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

  first, name, args = node.children
  return if %i[DVAR DASGN DASGN_CURR].include?(node.type) && first == :event
  return if %i[CALL FCALL VCALL].include?(node.type) && ([first, name] & REFLECTION).any?

  found = []
  rest = node.children
  if node.type == :CALL && first.type == :DVAR && first.children == [:event] && (args.nil? || args.type == :LIST)
    written = args&.children&.first
    found << written.children.first if FIELD_METHODS.include?(name) && written&.type == :STR
    rest = [args] if found.any? || FIELDLESS_METHODS.include?(name)
  end
  rest.each { |child| found += references(child) || (return nil) }
  found
end

reports = Marshal.load($stdin.binmode.read).map do |code, in_block|
  facts = { 'constants' => [], 'methods' => [], 'uses' => [] }
  source = in_block ? "proc do |event, map, map_meta, &new_event_block|\n#{code}\nend" : code
  RubyVM::InstructionSequence.compile(source, 'code', 'code', in_block ? 0 : 1)
  tree = RubyVM::AbstractSyntaxTree.parse(source)
  facts['locals'] = tree.children.first.first&.to_s
  facts['references'] = references(tree) if in_block
  visit(tree, facts)
  facts
rescue SyntaxError => e
  { 'error' => e.message.scrub }
end
$stdout.binmode.write(Marshal.dump(reports))
