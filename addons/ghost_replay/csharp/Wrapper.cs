// These files are compiled with the game, under its settings. `using Godot` stands inside the
// namespace so that a game's own `Node` or `Error` cannot take the place of the engine's.
#nullable disable

namespace GhostReplay;

using Godot;

/// <summary>
/// A typed handle to an object of the addon. It keeps no state and is not the object's script, so
/// an object may have any number of them, and a script of the game's own.
/// </summary>
/// <typeparam name="TBase">The engine's class that the addon's class extends.</typeparam>
public abstract class Wrapper<TBase> where TBase : GodotObject
{
    private protected Wrapper(GodotObject instance) => Base = (TBase)instance;

    /// <summary>The object itself, with the members that it inherits from the engine.</summary>
    public TBase Base { get; }

    /// <summary>Lets a wrapper go wherever the engine takes the object.</summary>
    public static implicit operator TBase(Wrapper<TBase> wrapper) => wrapper?.Base;

    /// <summary>Lets a wrapper go wherever the engine takes a <see cref="Variant"/>.</summary>
    public static implicit operator Variant(Wrapper<TBase> wrapper) => Variant.From<GodotObject>(wrapper?.Base);

    /// <summary>Whether both wrap the same object.</summary>
    public static bool operator ==(Wrapper<TBase> left, Wrapper<TBase> right) => ReferenceEquals(left?.Base, right?.Base);

    /// <summary>Whether they wrap different objects.</summary>
    public static bool operator !=(Wrapper<TBase> left, Wrapper<TBase> right) => !(left == right);

    /// <inheritdoc/>
    public override bool Equals(object obj) => this == obj as Wrapper<TBase>;

    /// <inheritdoc/>
    public override int GetHashCode() => Base.GetHashCode();

    /// <inheritdoc/>
    public override string ToString() => Base.ToString();
}
