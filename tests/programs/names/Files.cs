namespace Names;

// A file-local type's name in the metadata depends on the path of its file.
file static class Hidden
{
    public static void Go() => Probe.Here("Names.Hidden.Go");
}

public static class Files
{
    public static void Run() => Hidden.Go();
}
