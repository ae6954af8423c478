#nullable disable

namespace GhostReplay;

using System;
using System.Linq;
using Godot;

/// <summary>A class of the addon, which is either in its library or one of its scripts.</summary>
internal sealed class AddonClass(StringName name)
{
    private bool IsInLibrary => ClassDB.ClassExists(name);

    internal GodotObject Instantiate()
    {
        if (!IsInLibrary)
        {
            return LoadScript().Call("new").AsGodotObject();
        }
        // Only an instance of the autoload's inner class fits `SReplay.recording`.
        if (name == "SReplayRecording")
        {
            string manifest = GDExtensionManager.GetLoadedExtensions().First(path => path.GetFile() == "ghost_replay.gdextension");
            Script autoload = GD.Load<Script>(manifest.GetBaseDir().PathJoin("sreplay.gd"));
            return autoload.Get("Recording").AsGodotObject().Call("new").AsGodotObject();
        }
        return ClassDB.Instantiate(name).AsGodotObject();
    }

    internal Variant CallStatic(StringName method, Variant[] arguments) =>
        IsInLibrary ? ClassDB.ClassCallStatic(name, method, arguments) : LoadScript().Call(method, arguments);

    /// <summary>Returns <paramref name="instance"/>, or throws if it is of another class.</summary>
    internal GodotObject Require(GodotObject instance)
    {
        if (instance.IsClass(name))
        {
            return instance;
        }
        for (var script = instance.GetScript().As<Script>(); script != null; script = script.GetBaseScript())
        {
            if (script.GetGlobalName() == name)
            {
                return instance;
            }
        }
        throw new InvalidCastException($"{instance} is not a {name}.");
    }

    private Script LoadScript()
    {
        var entry = ProjectSettings.GetGlobalClassList().FirstOrDefault(entry => entry["class"].AsStringName() == name)
            ?? throw new InvalidOperationException($"Godot has no class {name}. Is Ghost Replay installed, with a library for this platform?");
        return GD.Load<Script>(entry["path"].AsString());
    }
}
