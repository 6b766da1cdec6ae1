# frozen_string_literal: true

# What configs expect of Logstash's JRuby, and CRuby does otherwise or no longer does.
require 'socket'
require 'uri'

{ Fixnum: Integer, Bignum: Integer }.each { |name, kind| Object.const_set(name, kind) unless Object.const_defined?(name) }
[File, Dir].each { |kind| kind.singleton_class.alias_method(:exists?, :exist?) unless kind.respond_to?(:exists?) }

def BigDecimal.new(*args) = BigDecimal(*args)

class << URI
  ESCAPER = URI::RFC2396_Parser.new
  def escape(*args) = ESCAPER.escape(*args)
  def unescape(*args) = ESCAPER.unescape(*args)
  alias encode escape
  alias decode unescape
end

# In JRuby a socket address is the family and the port, each high byte first, then the address, and
# eight bytes of 0.
class << Socket
  def sockaddr_in(port, host)
    info = Addrinfo.tcp(host == '' ? '0.0.0.0' : host || '127.0.0.1', nil)
    address = IPAddr.new(info.ip_address[/[^%]*/])
    address = address.native if address.ipv4_mapped?
    [address.ipv4? ? 2 : 10, Integer(port || 0), address.hton].pack('nna*x8')
  end
  alias pack_sockaddr_in sockaddr_in

  alias unpack_native_sockaddr_in unpack_sockaddr_in
  def unpack_sockaddr_in(data)
    return unpack_native_sockaddr_in(data) unless data.is_a?(String) && data.getbyte(0) == 0

    [data.unpack1('x2n'), IPAddr.new_ntoh(data.b[4...-8]).to_s]
  end
end

# The sockets of CRuby need their own layout back.
Socket.prepend(Module.new do
  %i[bind connect connect_nonblock].each do |name|
    define_method(name) do |address, **options|
      address = Addrinfo.tcp(*Socket.unpack_sockaddr_in(address).reverse) if address.is_a?(String) && address.getbyte(0) == 0
      super(address, **options)
    end
  end
end)
