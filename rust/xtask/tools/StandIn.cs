// The members of the engine's classes that the wrappers and the manual's examples use, declared as
// Godot's glue declares them. See src/csharp/stand_in.rs. `cargo xtask platforms csharp` compiles
// the same code against the real glue.

using System;
using Godot.Collections;

namespace Godot;

public partial class GodotObject
{
    public extern Variant Call(StringName method, params Variant[] args);
    public extern Variant Call(StringName method, ReadOnlySpan<Variant> args);
    public extern Error Connect(StringName signal, Callable callable, uint flags = 0);
    public extern void Disconnect(StringName signal, Callable callable);
    public extern Variant Get(StringName property);
    public extern Variant GetScript();
    public extern Array<Dictionary> GetSignalConnectionList(StringName signal);
    public extern bool IsClass(string @class);
    public extern void Set(StringName property, Variant value);
}

public partial class Node
{
    public virtual extern void _PhysicsProcess(double delta);
    public virtual extern void _Ready();
    public extern void AddChild(Node node, bool forceReadableName = false, InternalMode @internal = 0);
    public extern Node GetNode(NodePath path);
    public extern Node GetNodeOrNull(NodePath path);
    public extern void QueueFree();
}

public partial class CharacterBody2D
{
    public extern Vector2 Velocity { get; set; }
    public extern bool MoveAndSlide();
}

public partial class SceneTree
{
    public extern Window Root { get; }
}

public partial class Script
{
    public extern Script GetBaseScript();
    public extern StringName GetGlobalName();
}

public static partial class ClassDB
{
    public static extern Variant ClassCallStatic(StringName @class, StringName method, params Variant[] args);
    public static extern bool ClassExists(StringName @class);
    public static extern Variant Instantiate(StringName @class);
}

public static partial class Engine
{
    public static extern MainLoop GetMainLoop();
}

public static partial class GDExtensionManager
{
    public static extern string[] GetLoadedExtensions();
}

public static partial class ProjectSettings
{
    public static extern Array<Dictionary> GetGlobalClassList();
}
