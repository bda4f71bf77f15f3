<?xml version="1.0"?>
<ruleset name="lilygate">
	<description>PSR-12, for scripts of one file that are indented with tabs.</description>
	<arg name="tab-width" value="4"/>
	<rule ref="PSR12">
		<exclude name="Generic.WhiteSpace.DisallowTabIndent"/>
		<exclude name="PSR1.Classes.ClassDeclaration.MissingNamespace"/>
		<exclude name="PSR1.Files.SideEffects"/>
		<exclude name="PSR12.Files.FileHeader"/>
	</rule>
	<rule ref="Generic.Files.LineLength">
		<properties>
			<property name="lineLimit" value="140"/>
		</properties>
	</rule>
	<rule ref="Generic.CodeAnalysis.UnusedFunctionParameter"/>
	<rule ref="Generic.PHP.DeprecatedFunctions"/>
	<rule ref="Squiz.PHP.NonExecutableCode"/>
</ruleset>
