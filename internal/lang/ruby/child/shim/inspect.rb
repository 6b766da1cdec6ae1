# frozen_string_literal: true

# Parses pieces of code without running them, and reports each one's first syntax error, or the
# state that it keeps and the names that it defines and uses.

$VERBOSE = nil
PLAIN_LIBRARIES = %r{\A(base64|bigdecimal|cgi|csv|date|digest|ipaddr|json|logstash|openssl|securerandom|set|socket|time|uri|yaml|zlib)(/|\z)}

def visit(node, facts)
  return unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

  name, second = node.children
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
    facts['own'] ||= name.to_s if name.match?(/\A(require|load\z|instance_variable|eval\z)/) && !plain
    facts['global'] ||= name.to_s if name == :include
  end
  node.children.each { |child| visit(child, facts) }
end

reports = Marshal.load($stdin.binmode.read).map do |code, in_block|
  facts = { 'constants' => [], 'methods' => [], 'uses' => [] }
  source = in_block ? "proc do |event, map, map_meta, &new_event_block|\n#{code}\nend" : code
  RubyVM::InstructionSequence.compile(source, 'code', 'code', in_block ? 0 : 1)
  tree = RubyVM::AbstractSyntaxTree.parse(source)
  facts['locals'] = tree.children.first.first&.to_s
  visit(tree, facts)
  facts
rescue SyntaxError => e
  { 'error' => e.message.scrub }
end
$stdout.binmode.write(Marshal.dump(reports))
