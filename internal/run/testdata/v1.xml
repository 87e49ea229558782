<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="web" tests="4" failures="1" errors="0" skipped="1" time="0.000" timestamp="2026-12-25T14:13:59">
    <properties>
      <property name="schema_version" value="1"></property>
      <property name="provisioner" value="salt-masterless"></property>
      <property name="salt_version" value="3008.4"></property>
      <property name="tree_digest" value="sha256:00"></property>
      <property name="packer_run_uuid" value=""></property>
    </properties>
    <testcase classname="s" name="changed (a.b n)" time="0.002"></testcase>
    <testcase classname="s" name="unchanged (a.b n)" time="0.002"></testcase>
    <testcase classname="s" name="pending (a.b n)" time="0.002">
      <skipped message="c">c</skipped>
    </testcase>
    <testcase classname="s" name="failed (a.b n)" time="0.002">
      <failure message="c">c</failure>
    </testcase>
  </testsuite>
</testsuites>
