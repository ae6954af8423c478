#nullable disable

namespace GhostReplay;

using System;
using Godot;

/// <summary>Finds the node behind <see cref="SReplay"/>.</summary>
internal static class Autoload
{
    private static Node _node;

    internal static Node Node => GodotObject.IsInstanceValid(_node) ? _node : _node = Find();

    private static Node Find() =>
        (Engine.GetMainLoop() as SceneTree)?.Root.GetNodeOrNull("SReplay")
        ?? throw new InvalidOperationException(
            "The SReplay autoload is not in the tree. Enable Ghost Replay under Project Settings > Plugins, "
            + "and use SReplay from _EnterTree on, not in an autoload's constructor.");
}
