# shellcheck shell=bash
# JRuby, the Ruby of Logstash 9.2, against which the built-in evaluator is tested. Tests start it
# themselves, so there is nothing to serve.
port=0
install() {
  command -v mvn >/dev/null || debian maven
  [[ -f $tools/jruby/jruby-complete.jar ]] ||
    mvn -q -B dependency:copy -Dartifact=org.jruby:jruby-complete:9.4.13.0 -Dmdep.stripVersion=true -DoutputDirectory="$tools/jruby" >&2
}
serve() { :; }
ready() { :; }
