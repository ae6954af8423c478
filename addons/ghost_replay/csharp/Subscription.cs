#nullable disable

namespace GhostReplay;

using System;
using System.Linq;
using Godot;

/// <summary>
/// One handler of a wrapper's event, connected to the object's signal. The connection is the only
/// record of it, so any wrapper of that object can remove it.
/// </summary>
internal sealed class Subscription
{
    private readonly Delegate _handler;
    private readonly Action<Variant[]> _callHandler;

    private Subscription(Delegate handler, Action<Variant[]> callHandler)
    {
        _handler = handler;
        _callHandler = callHandler;
    }

    /// <summary>Whether the handler is a method of a freed object, which Godot would not call either.</summary>
    private bool IsOrphaned => _handler.Target is GodotObject owner && !GodotObject.IsInstanceValid(owner);

    /// <summary>Connects <paramref name="callHandler"/>, which converts the signal's arguments for <paramref name="handler"/>.</summary>
    internal static void Add(GodotObject source, StringName signal, Delegate handler, int argumentCount, Action<Variant[]> callHandler)
    {
        // The autoload outlives every level, and would otherwise collect the handlers of them all.
        foreach (Callable orphan in Find(source, signal, subscription => subscription.IsOrphaned))
        {
            source.Disconnect(signal, orphan);
        }
        if (handler != null)
        {
            source.Connect(signal, new Subscription(handler, callHandler).ToCallable(argumentCount));
        }
    }

    /// <summary>Removes the handler's last subscription, as <c>-=</c> does on any event.</summary>
    internal static void Remove(GodotObject source, StringName signal, Delegate handler)
    {
        if (GodotObject.IsInstanceValid(source)
            && Find(source, signal, subscription => subscription._handler.Equals(handler)) is [.., Callable last])
        {
            source.Disconnect(signal, last);
        }
    }

    private static Callable[] Find(GodotObject source, StringName signal, Predicate<Subscription> matches) =>
        source.GetSignalConnectionList(signal)
            .Select(connection => connection["callable"].AsCallable())
            .Where(callable => callable.Delegate?.Target is Subscription subscription && matches(subscription))
            .ToArray();

    // Each lambda captures `this` alone, which makes it the delegate's target.
    private Callable ToCallable(int argumentCount) => argumentCount switch
    {
        0 => Callable.From(() => Receive([])),
        1 => Callable.From((Variant a) => Receive([a])),
        2 => Callable.From((Variant a, Variant b) => Receive([a, b])),
        3 => Callable.From((Variant a, Variant b, Variant c) => Receive([a, b, c])),
        4 => Callable.From((Variant a, Variant b, Variant c, Variant d) => Receive([a, b, c, d])),
        5 => Callable.From((Variant a, Variant b, Variant c, Variant d, Variant e) => Receive([a, b, c, d, e])),
        _ => throw new ArgumentOutOfRangeException(nameof(argumentCount)),
    };

    private void Receive(Variant[] arguments)
    {
        if (!IsOrphaned)
        {
            _callHandler(arguments);
        }
    }
}
