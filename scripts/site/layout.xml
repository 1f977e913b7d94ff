<doxygenlayout version="1.0">
  <!-- The sidebar, and pages that start with their description. Other pages keep Doxygen's layout. -->
  <navindex>
    <tab type="mainpage" visible="yes" title=""/>
    <tab type="pages" visible="yes" title="Manual"/>
    <tab type="modules" visible="yes" title="Reference"
         intro="Each header has a page. Signatures leave out the prefix detail:: and the last parameter that captures your source line. The page of knap.hpp explains the private names that remain, such as Size and OnHost, and has the conventions that hold everywhere."/>
    <tab type="classlist" visible="yes" title="Classes" intro=" "/>
  </navindex>
  <group>
    <detaileddescription title="Description"/>
    <memberdecl>
      <namespaces visible="yes" title=""/>
      <classes visible="yes" title=""/>
      <defines title=""/>
      <typedefs title="Types"/>
      <enums title=""/>
      <functions title=""/>
      <variables title="Constants"/>
      <membergroups visible="yes"/>
    </memberdecl>
    <memberdef>
      <defines title="Macros in detail"/>
      <typedefs title="Types in detail"/>
      <enums title="Enumerations in detail"/>
      <functions title="Functions in detail"/>
      <variables title="Constants in detail"/>
    </memberdef>
  </group>
  <class>
    <includes visible="yes"/>
    <detaileddescription title="Description"/>
    <inheritancegraph visible="yes"/>
    <memberdecl>
      <nestedclasses visible="yes" title=""/>
      <publictypes title="Types"/>
      <publicstaticmethods title="Static functions"/>
      <publicmethods title="Functions"/>
      <publicstaticattributes title="Constants"/>
      <publicattributes title="Members"/>
      <friends title="Operators"/>
      <membergroups visible="yes"/>
    </memberdecl>
    <memberdef>
      <typedefs title="Types in detail"/>
      <enums title="Enumerations in detail"/>
      <constructors title="Constructors in detail"/>
      <functions title="Functions in detail"/>
      <related title="Operators in detail"/>
      <variables title="Members in detail"/>
    </memberdef>
  </class>
</doxygenlayout>
