using System.Linq;
using Godot;

// A game that knows nothing of the addon: it polls Input, takes events and draws random numbers.
public partial class UnchangedGame : Node2D
{
    [Export] private int _coins;
    private int _ticks, _jumps;

    private static bool HasFlag(string flag) => OS.GetCmdlineUserArgs().Contains(flag);

    public override void _Process(double delta)
    {
        if (HasFlag("--press-keys"))
        {
            Keys.Hold(Key.Right, _ticks is > 10 and < 70);
            Keys.Hold(Key.Space, _ticks is (> 20 and < 25) or (> 80 and < 85));
        }
    }

    public override void _UnhandledInput(InputEvent @event)
    {
        if (@event.IsActionPressed("ui_accept"))
        {
            _jumps++;
            _coins += GD.RandRange(1, 1_000_000);
        }
    }

    public override void _PhysicsProcess(double delta)
    {
        Position += Vector2.Right * Input.GetAxis("ui_left", "ui_right") * 100 * (float)delta;
        if (++_ticks == 100 && HasFlag("--extra-coin"))
        {
            _coins++;
        }
        if (_ticks == 150)
        {
            GD.Print($"outcome: at {Position.X}, with {_jumps} jumps and {_coins} coins");
        }
    }
}
