<DotNetCliTool Version="2">
  <Commands>
    <Command Name="aotsym" EntryPoint="bin/aotsym" Runner="executable" />
  </Commands>
</DotNetCliTool>
