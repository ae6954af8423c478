using GhostReplay;
using Godot;

// A character that asks SReplay where it would ask Input.
public partial class Runner : Node2D
{
    public int Jumps { get; private set; }
    public int Dice { get; private set; }
    public int TicksWithSpace { get; private set; }

    public override void _PhysicsProcess(double delta)
    {
        Position += SReplay.GetVector("ui_left", "ui_right", "ui_up", "ui_down") * 2;
        TicksWithSpace += SReplay.IsKeyPressed(Key.Space) ? 1 : 0;
        if (SReplay.IsActionJustPressed("ui_accept"))
        {
            Dice = SReplay.Capture("dice", System.Random.Shared.Next(1, int.MaxValue)).AsInt32();
        }
        SReplay.Check("position", Position);
    }

    public void _sreplay_input(InputEvent @event) => Jumps += @event.IsActionPressed("ui_accept") ? 1 : 0;

    public void Reset(Vector2 position) => (Position, Jumps, Dice, TicksWithSpace) = (position, 0, 0, 0);
}
