using GhostReplay;
using Godot;

// A game's own script, which a test attaches to a GhostRace.
public partial class LapCounter : Node
{
    public static int LapsOfAll { get; private set; }

    public void Watch(GhostRace race) => race.LapStarted += OnLapStarted;

    private void OnLapStarted() => LapsOfAll++;
}
